"""Makes pairs from tool definitions and OpenAPI documents. `conversion.convert` is the way in."""
