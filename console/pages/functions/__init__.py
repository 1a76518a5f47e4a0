"""The Functions pages: the list, the editor and a function's history. The globals use the same ones."""
