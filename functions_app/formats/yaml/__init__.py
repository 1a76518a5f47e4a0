"""Reading and editing YAML so that each problem has a line, and a file stays as it was typed."""
