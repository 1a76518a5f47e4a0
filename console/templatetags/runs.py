"""Filters for showing a call's result."""

from django import template

from console.pages.runs.libraries import library_place
from functions_app.runtime.found_credentials import FOUND_MARKER

register = template.Library()
register.filter(library_place)


@register.filter
def first_found_marker(result: object) -> str:
    """Gives the marker of the first credential that the call met, if it met any."""
    found = FOUND_MARKER.search(str(result))
    if found is None:
        return ""
    return found[0]
