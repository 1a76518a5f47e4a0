"""JSON Schema as a function's `parameters` use it: checking a schema, and holding arguments to one."""
