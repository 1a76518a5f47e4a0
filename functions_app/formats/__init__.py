"""The files that users write, read without Django."""
