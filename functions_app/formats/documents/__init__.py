"""Uploaded documents for the knowledge base: their text, and its passages."""
