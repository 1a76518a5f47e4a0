"""One call: validate, execute, redact. Needs no database."""
