"""Searching a service's knowledge base. `results.py` is the place to start reading."""

from functions_app.queries.search.results import search, search_for_call, search_for_page
from functions_app.queries.search.words import index_words

__all__ = ["index_words", "search", "search_for_call", "search_for_page"]
