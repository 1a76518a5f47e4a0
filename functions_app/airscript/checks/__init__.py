"""The checks of a function's code, one module for each subject."""
