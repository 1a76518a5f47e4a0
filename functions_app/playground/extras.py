"""The fields that a provider adds to its model's messages and calls, and wants to get back.

An entry keeps them as `extras`: `model` is the endpoint's mark, `call` has a call's fields, and on a
turn's first entry `message` has the message's. They go back only to the model that sent them.
"""

import json
import re
from collections.abc import Callable

from functions_app.json_types import Json, JsonObject
from functions_app.models.playground import Entry
from functions_app.runtime.records import MARKER

Messages = list[JsonObject]

# Google documents this value for a call that Gemini did not make itself.
NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
# Some of DeepSeek's models take an empty text for a missing one.
NO_REASONING = " "
NO_USER_MESSAGE = "(The user said nothing.)"
# The fields that are plain text, and so can go back with a part masked. Others may be signed.
REASONING = ("reasoning_content", "reasoning")


def extras_for(model: str, entry: Entry, part: str) -> JsonObject:
    """Gives the fields of the entry's "message" or "call" that can go back to the model with this mark."""
    extras = entry.get("extras", {})
    if extras.get("model") != model:
        return {}
    return {name: value for name, value in extras.get(part, {}).items() if _is_usable(name, value)}


def _is_usable(name: str, value: Json) -> bool:
    return name in REASONING or not MARKER.search(json.dumps({name: value}))


def mended(messages: Messages, reason: str) -> Messages:
    """Fills in what a server's refusal says is missing. The messages stay the same if nothing can be.

    A call made by hand or by another model lacks these fields. We wait to be asked for them, since a
    model's name does not say who serves it, and other servers refuse fields that they do not know.
    """
    for complaint, mend in MENDS.items():
        if re.search(complaint, reason, re.IGNORECASE):
            messages = mend(messages)
    return messages


def _with_signatures(messages: Messages) -> Messages:
    signed = []
    for message in messages:
        if "tool_calls" in message:
            # Of several calls at once, only the first has one.
            first, *others = message["tool_calls"]
            message = {**message, "tool_calls": [{"extra_content": NO_SIGNATURE, **first}, *others]}
        signed.append(message)
    return signed


def _with_reasoning(messages: Messages) -> Messages:
    filled = []
    for message in messages:
        if message["role"] == "assistant" and not message.get("reasoning_content"):
            message = {**message, "reasoning_content": NO_REASONING}
        filled.append(message)
    return filled


def _with_user_before_calls(messages: Messages) -> Messages:
    ordered: Messages = []
    for message in messages:
        is_prompted = bool(ordered) and ordered[-1]["role"] in ("user", "tool")
        if "tool_calls" in message and not is_prompted:
            ordered.append({"role": "user", "content": NO_USER_MESSAGE})
        ordered.append(message)
    return ordered


# By the words of the refusal. The first two are Gemini's, and the last is DeepSeek's.
MENDS: dict[str, Callable[[Messages], Messages]] = {
    "thought.signature": _with_signatures,
    "function call turn comes immediately after": _with_user_before_calls,
    "reasoning.content.{0,40}(passed back|missing)|missing.{0,9}reasoning.content": _with_reasoning,
}
