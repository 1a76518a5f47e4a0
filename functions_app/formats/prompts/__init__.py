"""Named prompts: their names, and the includes that put one text into another."""
