"""How a model and a function each read a chat's entries."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from functions_app.models.playground import Entry

INTERRUPTED = "The call was interrupted, and its result is not known."
NO_REPLY = "The function ended without a reply."


def with_result(call: Entry, result: Mapping[str, Any]) -> Entry:
    kept = {name: result[name] for name in ("ok", "reply", "run_id")}
    said = [message["text"] for message in result["messages"]]
    another_turn = bool(result["reply"] or not result["ok"] or result["loop_back"])
    return {**call, "result": {**kept, "said": said, "another_turn": another_turn}}


def history(entries: Sequence[Entry]) -> list[dict[str, str]]:
    """What the user wrote and read."""
    return [
        {"role": "user" if entry["kind"] == "user" else "assistant", "content": text}
        for entry in entries
        if entry["kind"] != "notice" and (text := entry.get("message", entry).get("text"))
    ]


def model_messages(instructions: str, entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """Every tool call gets its tool message, however the chat was interrupted."""
    messages = [{"role": "system", "content": instructions}] if instructions.strip() else []
    spoken = (entry for entry in entries if entry["kind"] in ("user", "assistant", "call"))
    for _, turn in groupby(spoken, lambda entry: entry.get("turn", entry["id"])):
        messages += _turn_messages(list(turn))
    return messages


def _turn_messages(turn: list[Entry]) -> Iterator[dict[str, Any]]:
    role = "user" if turn[0]["kind"] == "user" else "assistant"
    calls = [entry for entry in turn if entry["kind"] == "call"]
    tool_calls = {"tool_calls": [_tool_call(call) for call in calls]} if calls else {}
    yield {"role": role, "content": turn[0].get("text"), **tool_calls}
    for call in calls:
        yield {"role": "tool", "tool_call_id": call["id"], "content": _outcome(call)}


def _tool_call(call: Entry) -> dict[str, Any]:
    # A provider refuses the whole request for one name that its own model made up.
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call["name"])[:64] or "_"
    return {"id": call["id"], "type": "function", "function": {"name": name, "arguments": call["arguments"]}}


def _outcome(call: Entry) -> str:
    if "result" not in call:
        return INTERRUPTED
    told = (f"It told the user: {text}" for text in call["result"]["said"])
    return call["result"]["reply"] or "\n".join([NO_REPLY, *told])
