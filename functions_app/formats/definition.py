"""A released import path for the definitions that `providers.check_tools` takes."""

from functions_app.formats.function.definition import Definition, read_definition

__all__ = ["Definition", "read_definition"]
