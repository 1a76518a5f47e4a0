"""Upstream trouble: a system that a call needs has let it down, whatever the function made of that."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus

from functions_app.json_types import Json

Entry = Mapping[str, Json]

_REFUSALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)


def troubled_entries(trace: Sequence[Entry]) -> list[Entry]:
    """Gives a timeline's mails that failed, and the requests whose last try went wrong."""
    last_tries = {}
    mails = []
    for entry in trace:
        if entry["kind"] == "request":
            last_tries[entry["method"], entry["url"], entry["request_body"]] = entry
        if entry["kind"] == "mail" and entry["error"]:
            mails.append(entry)
    return [entry for entry in last_tries.values() if _went_wrong(entry["status"])] + mails


def _went_wrong(status: int | None) -> bool:
    return not status or status in _REFUSALS or status >= HTTPStatus.INTERNAL_SERVER_ERROR
