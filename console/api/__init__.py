"""The HTTP API. Each subject is a module with a `router`, which urls.py mounts."""
