"""Tags and filters for showing runs and their results."""

from urllib.parse import urlencode

from django import template
from django.utils.html import format_html

from console.links import link
from console.pages.runs.libraries import library_place
from functions_app.models import Run
from functions_app.runtime.found_credentials import FOUND_MARKER

register = template.Library()
register.filter(library_place)

# By error code. A run's own page has the code too.
FAILURES = {
    "not_available": "Not available",
    "invalid_arguments": "Wrong arguments",
    "function_failed": "Reported a failure",
    "script_error": "Error in the code",
    "missing_variable": "Missing variable",
    "refused": "Not allowed",
    "http_error": "Request failed",
    "limit_exceeded": "Over a limit",
    "timeout": "Timed out",
    "cancelled": "Cancelled",
    "interrupted": "Interrupted",
    "store_error": "Store failed",
    "sandbox_error": "Sandbox failed",
    "internal_error": "Console failed",
}


@register.filter
def failure_in_words(code: str) -> str:
    return FAILURES.get(code, code)


@register.filter
def first_found_marker(result: object) -> str:
    """Gives the marker of the first credential that the call met, if it met any."""
    found = FOUND_MARKER.search(str(result))
    if found is None:
        return ""
    return found[0]


@register.simple_tag(takes_context=True)
def conversation_link(context: template.Context, agent: str, id: str) -> str:
    return f"{link(context['actor'], 'conversation')}?{urlencode({'agent': agent, 'id': id})}"


@register.simple_tag(takes_context=True)
def watch(context: template.Context, run: Run) -> str:
    """Writes the attributes that load the page again once a running run has ended."""
    url = link(context["actor"], "run", run.run_id)
    return format_html('hx-get="{}?watch" hx-trigger="every 2s" hx-swap="none"', url)
