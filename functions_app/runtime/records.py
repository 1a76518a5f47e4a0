"""What is stored of a call, and how to mask the users' text in it without harming its structure."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from functions_app.json_types import Json, JsonObject
from vault.masking import Redactor

# In brackets, so that splitting a text at it keeps the markers.
MARKER = re.compile(r"(\[redacted [^\[\]]{1,200}\])")
# The fields that hold the console's own words and figures, in any part of a record.
_OWN_FIELDS = frozenset(
    {"kind", "at_ms", "duration_ms", "status", "method", "cut", "code", "line", "type", "role", "step", "now"}
    | {"id", "run_id", "turn", "level", "score", "retry", "waited_seconds"}
    | {"approved", "operation", "scope"}
)
# The fields that hold records of the console's own, or lists of them. Any other holds users' data.
_NESTED_FIELDS = frozenset(
    {"error", "messages", "message", "events", "event", "conversation", "history", "results", "result"}
)
# The fields of a trace entry without which its answer cannot be given again. The log may have cut them short.
_NEEDED_WHOLE = {"url", "response_body", "response_base64", "results"}
# Where one cookie ends in a header that joins several. The comma in a date has no name and = after it.
_BETWEEN_COOKIES = re.compile(r", (?=[^=;,\s]+=)")


@dataclass(frozen=True)
class Recorded:
    """A run as the run log has it, with a marker in the place of each secret."""

    arguments: Json
    inputs: Mapping[str, Json]
    result: Mapping[str, Json]
    trace: Sequence[Mapping[str, Json]]

    def entries(self, kind: str) -> list[Mapping[str, Json]]:
        return [entry for entry in self.trace if entry["kind"] == kind]

    @property
    def own_reply(self) -> str:
        """What the function replied, before anything was added or changed for the model's host."""
        entries = self.entries("own_reply")
        return str(entries[0]["text"] if entries else self.result["reply"])

    @property
    def has_cut_answer(self) -> bool:
        return any(_NEEDED_WHOLE.intersection(entry.get("cut", ())) for entry in self.trace)

    @property
    def lacks_binary_answer(self) -> bool:
        kept = [entry.get("response_base64", "") for entry in self.trace]
        return any(each is None or MARKER.search(each) for each in kept)


def cookies_in(headers: Mapping[str, str]) -> list[str]:
    """Gives each Set-Cookie header of a response, which a record has joined into one."""
    if "set-cookie" not in headers:
        return []
    return _BETWEEN_COOKIES.split(headers["set-cookie"])


class Mask(Protocol):
    def value(self, value: Json) -> Json:
        """Gives a masked copy of a user's text or data."""


class LateRedactor(Redactor):
    """Redacts what has been redacted before, and leaves the markers that are in it whole."""

    def text(self, text: str) -> str:
        # The markers land at the odd places, and the text between them at the even ones.
        pieces = MARKER.split(text)
        pieces[::2] = map(super().text, pieces[::2])
        return "".join(pieces)


def masked_run(run: Recorded, mask: Mask) -> Recorded:
    return Recorded(
        mask.value(run.arguments),
        _masked_inputs(run.inputs, mask),
        masked_record(run.result, mask),
        masked_records(run.trace, mask),
    )


def masked_record(record: Mapping[str, Json], mask: Mask) -> JsonObject:
    """Masks a result, an entry of a trace or of a chat, or a record that is nested in one of those."""
    masked = {name: _masked_field(name, value, mask) for name, value in record.items()}
    is_message = isinstance(record.get("html"), str)
    if is_message and masked != record:
        # A marker could break a tag, and tags can hide a value that the plain text shows.
        masked["html"] = html.escape(masked["text"])
    return masked


def masked_records(records: Sequence[Mapping[str, Json]], mask: Mask) -> list[JsonObject]:
    return [masked_record(record, mask) for record in records]


def _masked_inputs(inputs: Mapping[str, Json], mask: Mask) -> JsonObject:
    """Masks what a call read. Its variables keep their names, which a saved test needs."""
    masked = masked_record({name: value for name, value in inputs.items() if name != "variables"}, mask)
    if "variables" in inputs:
        masked["variables"] = {name: mask.value(value) for name, value in inputs["variables"].items()}
    return masked


def _masked_field(name: str, value: Json, mask: Mask) -> Json:
    if name in _OWN_FIELDS:
        return value
    if name in _NESTED_FIELDS and isinstance(value, Mapping):
        return masked_record(value, mask)
    if name in _NESTED_FIELDS and isinstance(value, list):
        return masked_records(value, mask)
    return mask.value(value)
