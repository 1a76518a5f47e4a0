"""Filters that read from a call's timeline how it went. A result is a CallResult, or its JSON and `trace`."""

from collections.abc import Mapping, Sequence

from django import template

from functions_app.json_types import Json
from functions_app.runtime.trouble import Entry, describe_trouble
from functions_app.runtime.values import CallResult

register = template.Library()
register.filter("trouble", describe_trouble)


@register.filter
def open_question(result: CallResult | Mapping[str, Json]) -> str:
    """Gives the text at which a call ended to ask a person, if it did."""
    fields = vars(result) if isinstance(result, CallResult) else result
    if fields["error"]:
        return ""
    unanswered = (entry["text"] for entry in _of_kind("approval", fields["trace"]) if not entry["approved"])
    return next(unanswered, "")


@register.filter
def was_approved(trace: Sequence[Entry]) -> bool:
    return any(entry["approved"] for entry in _of_kind("approval", trace))


@register.filter
def early_reply(trace: Sequence[Entry]) -> str:
    return next((entry["text"] for entry in _of_kind("background", trace)), "")


@register.filter
def uses_store(trace: Sequence[Entry]) -> bool:
    return bool(_of_kind("store", trace))


@register.filter
def lacks_caller(result: CallResult) -> bool:
    """Says whether a call failed after it had looked for a caller, and found none."""
    return not result.ok and "caller" in result.inputs and not result.inputs["caller"]


def _of_kind(kind: str, trace: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in trace if entry["kind"] == kind]
