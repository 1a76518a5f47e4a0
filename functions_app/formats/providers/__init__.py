"""Tool lists in the shape that each model provider takes."""

from functions_app.formats.providers.tool_lists import check_tools

# A released import path.
__all__ = ["check_tools"]
