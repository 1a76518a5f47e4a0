"""What a call did, as texts that can be compared and shown side by side."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from functions_app.failures import FUNCTION_FAILED
from functions_app.formats.schema.structure import shorten
from functions_app.json_types import Json, JsonObject
from functions_app.limits import KB
from functions_app.runtime.differences import Difference, Topic, noun_for
from functions_app.runtime.past_store import is_write
from functions_app.runtime.records import MARKER, Recorded
from functions_app.runtime.saved_tests import without_query

# Of each side of a difference.
LONGEST_SHOWN = 16 * KB
# Moving a line is no change in what the code does.
_LIBRARY_LINE = re.compile(r" \(in lib/\w+\.py, line \d+\)")
_MESSAGE_FLAGS = ("show_rating", "continue_message", "no_typewriter")
_MAIL_FIELDS = {"to": "To", "cc": "Cc", "sender_name": "From", "subject": "Subject"}


class Item(NamedTuple):
    """One question, early reply, message, request, mail, write to the store or event."""

    # What a difference calls it. Calls that differ only in their data agree on this.
    name: str
    text: str


@dataclass(frozen=True)
class Behaviour:
    """How a call ended, and all that it sent and changed. Timings and printed text are no part of it."""

    # Blank if it succeeded.
    failure: str
    # Blank if it failed, since that reply only words the failure.
    reply: str
    loop_back: bool
    items: Mapping[Topic, Sequence[Item]]
    saved: Mapping[str, Json]
    # Whether it ended at a question, to wait for approval.
    waits: bool = False

    @classmethod
    def of(cls, run: Recorded, saved: Mapping[str, Json]) -> "Behaviour":
        result = run.result
        items: dict[Topic, Sequence[Item]] = {
            "approval": [Item("A question for approval", entry["text"]) for entry in run.entries("approval")],
            "early_reply": [Item("The early reply", entry["text"]) for entry in run.entries("background")],
            "message": [_message(message) for message in result["messages"]],
            "request": [_request(entry) for entry in run.entries("request")],
            "mail": [_mail(entry) for entry in run.entries("mail")],
            "store": [_write(entry) for entry in run.entries("store") if is_write(entry)],
            # An approval's event has nothing but an id, which only a live call gets.
            "event": [_event(event) for event in result["events"] if event["type"] != "approval"],
        }
        if result["error"]:
            return cls(_failure(result), "", False, items, saved)
        waits = not all(entry["approved"] for entry in run.entries("approval"))
        return cls("", run.own_reply, result["loop_back"], items, saved, waits)

    def asks_less_than(self, other: "Behaviour") -> bool:
        """Says whether it went on where the other call asked a person."""
        return not self.waits and len(self.items["approval"]) < len(other.items["approval"])

    def in_any_order(self) -> "Behaviour":
        """Gives it as it would be whichever of its parallel tasks came first."""
        return replace(self, items={topic: sorted(items) for topic, items in self.items.items()})


def _failure(result: Mapping[str, Json]) -> str:
    if result["error"]["code"] == FUNCTION_FAILED:
        # The error has only the start of a long reply.
        return f"air.fail: {result['reply']}"
    return _LIBRARY_LINE.sub("", result["error"]["message"])


def first_departure(record: Behaviour, replay: Behaviour) -> str:
    """Names the first part of a record that its replay does not repeat. It is blank if there is none.

    Markers count as equal, since their names and numbers depend on all the secrets that the call had.
    """
    for topic, items in record.items.items():
        if _unnamed(items) != _unnamed(replay.items[topic]):
            return f"the same {_plural(topic)}"
    if _alike(record.failure) != _alike(replay.failure):
        return "the same ending"
    if _alike(record.reply) != _alike(replay.reply) or record.loop_back != replay.loop_back:
        return "the same reply"
    # A record has all the conversation's values, and does not say which of them its call saved.
    for name, value in replay.saved.items():
        if name not in record.saved or _alike(_json(value)) != _alike(_json(record.saved[name])):
            return "the same saved values"
    return ""


def _plural(topic: Topic) -> str:
    return {"early_reply": "early replies", "store": "writes to the store"}.get(topic, f"{noun_for(topic)}s")


def _unnamed(items: Sequence[Item]) -> list[str]:
    return sorted(_alike(item.text) for item in items)


def _alike(text: str) -> str:
    return MARKER.sub("[redacted]", text)


def differences(before: Behaviour, after: Behaviour) -> list[Difference]:
    """Lists the ways in which two calls differ, their endings first."""
    if after.waits and not before.waits:
        # All else that differs only follows from that.
        waiting = Difference("approval", "The call ends there, and waits for a person.")
        return [*_in_items("approval", before.items["approval"], after.items["approval"]), waiting]
    found = list(_in_ending(before, after))
    for topic, items in before.items.items():
        found += _in_items(topic, items, after.items[topic])
    found += _in_saved(before.saved, after.saved)
    return [_shortened(difference) for difference in found]


def _in_ending(before: Behaviour, after: Behaviour) -> Iterator[Difference]:
    if before.failure != after.failure:
        texts = (before.failure or before.reply, after.failure or after.reply)
        if before.failure and after.failure:
            yield Difference("failure", "The call fails in another way.", *texts)
        elif after.failure:
            yield Difference("failure", "The call fails.", *texts)
        else:
            yield Difference("result", "The call no longer fails.", *texts)
        return
    if before.reply != after.reply:
        yield Difference("reply", "The reply differs.", before.reply, after.reply)
    if before.loop_back != after.loop_back:
        yield Difference("result", "loop_back differs.", str(before.loop_back), str(after.loop_back))


def _in_items(topic: Topic, before: Sequence[Item], after: Sequence[Item]) -> Iterator[Difference]:
    if before == after:
        return
    if sorted(before) == sorted(after):
        yield Difference(
            topic, f"The {_plural(topic)} come in another order.", _listed(before), _listed(after)
        )
        return
    steps = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    for step, old_start, old_end, new_start, new_end in steps:
        if step != "equal":
            for old, new in zip_longest(before[old_start:old_end], after[new_start:new_end]):
                yield _changed(topic, old, new)


def _in_saved(before: Mapping[str, Json], after: Mapping[str, Json]) -> Iterator[Difference]:
    for name in sorted({*before, *after}):
        old, new = _saved_item(before, name), _saved_item(after, name)
        if old != new:
            yield _changed("saved", old, new)


def _changed(topic: Topic, old: Item | None, new: Item | None) -> Difference:
    if old and new:
        return Difference(topic, f"{old.name} differs.", old.text, new.text)
    if old:
        return Difference(topic, f"{old.name} is gone.", old.text, "")
    assert new is not None
    return Difference(topic, f"{new.name} is new.", "", new.text)


def _shortened(difference: Difference) -> Difference:
    """Cuts both sides down to the place where they part."""
    before, after = difference.expected or "", difference.actual or ""
    if max(len(before), len(after)) <= LONGEST_SHOWN:
        return difference
    start = 0
    while start < len(before) and before[start : start + KB] == after[start : start + KB]:
        start += KB
    # With some of what leads up to it.
    start = max(0, start - KB)
    return replace(difference, expected=_excerpt(before, start), actual=_excerpt(after, start))


def _excerpt(text: str, start: int) -> str:
    rest = shorten(text[start:], LONGEST_SHOWN)
    return f"…{rest}" if start else rest


def _listed(items: Sequence[Item]) -> str:
    return "\n\n".join(item.text for item in items)


def _message(message: JsonObject) -> Item:
    notes = [flag for flag in _MESSAGE_FLAGS if message.get(flag)]
    if message["kind"] == "interim":
        notes.append("interim")
    # The log keeps only the plain text of a message in which it has masked something.
    text = message["text"] if MARKER.search(message["text"]) else message["html"]
    return Item("A message", "\n".join([text, *(f"({note})" for note in notes)]))


def _request(entry: Mapping[str, Json]) -> Item:
    headers = sorted(f"{name.lower()}: {value}" for name, value in entry["request_headers"].items())
    lines = [f"{entry['method']} {entry['url']}", *headers]
    if entry["request_body"]:
        lines += ["", entry["request_body"]]
    return Item(f"A {entry['method']} request to {_host_in(entry['url'])}", "\n".join(lines))


def _host_in(url: str) -> str:
    """Gives the host of a URL in a trace, which may be a marker or no URL at all."""
    address = without_query(url).split("://", 1)[-1]
    return shorten(address.partition("/")[0], 100)


def _mail(entry: Mapping[str, Json]) -> Item:
    lines = [f"{label}: {_joined(entry[name])}" for name, label in _MAIL_FIELDS.items() if entry.get(name)]
    lines += [f"Attachment: {each['name']}" for each in entry.get("attachments", ())]
    if entry["html"]:
        lines.append("Content-Type: text/html")
    return Item("A mail", "\n".join([*lines, "", entry["body"]]))


def _joined(value: Json) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return str(value)


def _write(entry: Mapping[str, Json]) -> Item:
    lines = [f"{entry['operation']} {entry['key']}", f"scope: {entry['scope']}"]
    lines += [
        f"{name}: {_json(entry[name])}" for name in ("by", "ttl", "if_absent", "secret") if entry.get(name)
    ]
    if entry["operation"] == "set":
        lines += ["", _json(entry["value"])]
    return Item(f"A write to '{shorten(entry['key'], 100)}' in the store", "\n".join(lines))


def _event(event: JsonObject) -> Item:
    # A step's instructions come from the agent's prompts, not from the function.
    fields = {name: value for name, value in event.items() if name != "instructions"}
    return Item(f"The {event['type']} event", json.dumps(fields, ensure_ascii=False, sort_keys=True))


def _saved_item(saved: Mapping[str, Json], name: str) -> Item | None:
    if name not in saved:
        return None
    return Item(f"The saved value {name}", _json(saved[name]))


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, indent=2)
