"""The product's rules. Nothing here knows a request or a template."""
