"""Reads of the database that several pages, routes or actions share. Nothing here writes."""
