"""Reads a PDF as Markdown. A PDF has only placed pieces of text, so its structure has to be worked out."""
