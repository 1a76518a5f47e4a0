"""Knowledge: a service's documents, and a search to try."""
