"""functions.yaml, which declares functions that need no code. `reading` is the way in."""
