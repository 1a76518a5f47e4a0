"""How a model and a function each read a chat's entries."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from functions_app.json_types import JsonObject
from functions_app.models.playground import Entry
from functions_app.playground.extras import extras_for

INTERRUPTED = (
    "The call was interrupted, and its result is not known. "
    "It may have acted, so check whether it took effect before repeating it."
)
NO_REPLY = "The function ended without a reply."


def with_result(call: Entry, result: JsonObject) -> Entry:
    """Gives a call's entry with what the chat keeps of its result."""
    has_news_for_model = bool(result["reply"]) or not result["ok"]
    error = result["error"] or {}
    summary = {
        "ok": result["ok"],
        "may_have_acted": error.get("may_have_acted", False),
        "reply": result["reply"],
        "run_id": result["run_id"],
        "said": [message["text"] for message in result["messages"]],
        "another_turn": has_news_for_model or result["loop_back"],
    }
    return {**call, "result": summary}


def history(entries: Sequence[Entry]) -> list[dict[str, str]]:
    """Gives what the user wrote and read, as a function's `air.history`."""
    turns = []
    for entry in entries:
        # A function's message holds its text one level down.
        text = entry.get("message", entry).get("text")
        if text and entry["kind"] != "notice":
            role = "user" if entry["kind"] == "user" else "assistant"
            turns.append({"role": role, "content": text})
    return turns


def model_messages(instructions: str, entries: Sequence[Entry], *, model: str = "") -> list[JsonObject]:
    """Gives the chat as messages for the model with this mark. An interrupted call gets an answer too."""
    messages = []
    if instructions.strip():
        messages.append({"role": "system", "content": instructions})
    spoken = [entry for entry in entries if entry["kind"] in ("user", "assistant", "call")]
    call_ids = _call_ids(spoken, model)
    for _, turn in groupby(spoken, lambda entry: entry.get("turn", entry["id"])):
        messages += _turn_messages(list(turn), model, call_ids)
    return messages


def is_json_object(text: str) -> bool:
    try:
        # int() refuses NaN and Infinity, which only Python takes for JSON.
        return isinstance(json.loads(text, parse_constant=int), dict)
    except (ValueError, RecursionError):
        return False


def _call_ids(entries: list[Entry], model: str) -> dict[str, str]:
    """Gives by entry the server's own id, to which its extra fields may refer, or else the entry's."""
    ids: dict[str, str] = {}
    for entry in entries:
        id = extras_for(model, entry, "call").get("id")
        if not id or not isinstance(id, str) or id in ids.values():
            id = entry["id"]
        ids[entry["id"]] = id
    return ids


def _turn_messages(turn: list[Entry], model: str, call_ids: dict[str, str]) -> Iterator[JsonObject]:
    first = turn[0]
    role = "user" if first["kind"] == "user" else "assistant"
    message = {**extras_for(model, first, "message"), "role": role, "content": first.get("text")}
    calls = [entry for entry in turn if entry["kind"] == "call"]
    if calls:
        message["tool_calls"] = [_tool_call(call, model, call_ids[call["id"]]) for call in calls]
    yield message
    for call in calls:
        yield {"role": "tool", "tool_call_id": call_ids[call["id"]], "content": _outcome(call)}


def _tool_call(call: Entry, model: str, id: str) -> JsonObject:
    # A provider refuses the whole request for one name that its own model made up, or for broken arguments.
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call["name"])[:64] or "_"
    arguments = call["arguments"] if is_json_object(call["arguments"]) else "{}"
    function = {"name": name, "arguments": arguments}
    return {**extras_for(model, call, "call"), "id": id, "type": "function", "function": function}


def _outcome(call: Entry) -> str:
    if "result" not in call:
        return INTERRUPTED
    result = call["result"]
    if result["reply"]:
        return str(result["reply"])
    messages = [f"It told the user: {text}" for text in result["said"]]
    return "\n".join([NO_REPLY, *messages])
