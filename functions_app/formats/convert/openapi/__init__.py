"""Makes functions from an OpenAPI document. `operations` is the way in."""
