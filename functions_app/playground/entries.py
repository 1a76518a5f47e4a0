"""How a model and a function each read a chat's entries."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from functions_app.json_types import JsonObject
from functions_app.models.playground import Entry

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


def model_messages(instructions: str, entries: Sequence[Entry]) -> list[JsonObject]:
    """Gives the chat as a model's messages. Every tool call gets its answer, even if interrupted."""
    messages = []
    if instructions.strip():
        messages.append({"role": "system", "content": instructions})
    spoken = (entry for entry in entries if entry["kind"] in ("user", "assistant", "call"))
    for _, turn in groupby(spoken, lambda entry: entry.get("turn", entry["id"])):
        messages += _turn_messages(list(turn))
    return messages


def _turn_messages(turn: list[Entry]) -> Iterator[JsonObject]:
    role = "user" if turn[0]["kind"] == "user" else "assistant"
    message = {"role": role, "content": turn[0].get("text")}
    calls = [entry for entry in turn if entry["kind"] == "call"]
    if calls:
        message["tool_calls"] = [_tool_call(call) for call in calls]
    yield message
    for call in calls:
        yield {"role": "tool", "tool_call_id": call["id"], "content": _outcome(call)}


def _tool_call(call: Entry) -> JsonObject:
    # A provider refuses the whole request for one name that its own model made up.
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call["name"])[:64] or "_"
    return {"id": call["id"], "type": "function", "function": {"name": name, "arguments": call["arguments"]}}


def _outcome(call: Entry) -> str:
    if "result" not in call:
        return INTERRUPTED
    result = call["result"]
    if result["reply"]:
        return str(result["reply"])
    messages = [f"It told the user: {text}" for text in result["said"]]
    return "\n".join([NO_REPLY, *messages])
