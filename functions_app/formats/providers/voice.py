"""Tools and instructions for Vapi, Retell and ElevenLabs, which call the console themselves."""

import math
from collections.abc import Callable

from functions_app.formats.function.definition import Definition
from functions_app.formats.providers.hooks import Hooks
from functions_app.formats.providers.subsets import as_plain_text
from functions_app.json_types import JsonObject
from functions_app.limits import limits

# The field of a hook's answer that holds a transfer's number, and the variable that a platform copies it to.
TRANSFER_FIELD = "transfer_to"
# ElevenLabs' variable for the transcript, and the field beside the arguments in which it is sent.
HISTORY_FIELD = "system__conversation_history"
# Besides running, a call may wait to start, hand over a transfer, and wait to be logged.
_SPARE_SECONDS = 15

# The caller, and the date and time, in each platform's own variables. ZONE stands for the agent's time zone.
_CONTEXT = {
    "vapi": ("{{customer.number}}", '{{"now" | date: "%A %Y-%m-%d %H:%M", "ZONE"}} (ZONE)'),
    "retell": ("{{user_number}}", "{{current_time_ZONE}} (ZONE)"),
    # None of its variables takes a zone.
    "elevenlabs": ("{{system__caller_id}}", "{{system__time_utc}} (UTC). Convert it to local time: ZONE"),
}
_EITHER_END = "whichever of {{system__caller_id}} and {{system__called_number}} is not a number of ours"


def voice_instructions(prompt: str, time_zone: str, format: str, *, own_numbers: str = "") -> str:
    """Adds a Context section that the platform fills in at each call, since it keeps the text for good."""
    caller, now = _CONTEXT[format]
    if own_numbers and format == "elevenlabs":
        caller = f"{_EITHER_END} ({own_numbers})"
    context = f"## Context\nCaller: {caller}\nDate and time: {now.replace('ZONE', time_zone)}"
    return f"{prompt}\n\n{context}".lstrip()


def for_one_call(prompt: str, instructions: str) -> str:
    """Keeps a platform from taking what follows the prompt, such as a caller's words, for its variables."""
    return prompt + as_plain_text(instructions.removeprefix(prompt))


def _seconds_to_wait(*, most: int) -> int:
    return min(math.ceil(limits().call_seconds) + _SPARE_SECONDS, most)


def _vapi(tool: Definition, hooks: Hooks) -> JsonObject:
    return {
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": tool.parameters},
        "server": {
            "url": f"{hooks.url}/vapi",
            "headers": hooks.headers,
            "timeoutSeconds": _seconds_to_wait(most=300),
        },
    }


def _retell(tool: Definition, hooks: Hooks) -> JsonObject:
    return {
        "type": "custom",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.parameters,
        "url": f"{hooks.url}/retell",
        "method": "POST",
        "headers": hooks.headers,
        "timeout_ms": _seconds_to_wait(most=600) * 1000,
        # Its request has no id by which a retry could be told from a second call.
        "max_retry": 0,
        "speak_after_execution": True,
        "response_variables": {TRANSFER_FIELD: TRANSFER_FIELD},
    }


def _elevenlabs(tool: Definition, hooks: Hooks) -> JsonObject:
    headers = {
        **hooks.headers,
        "X-Conversation-Id": {"variable_name": "system__conversation_id"},
        "X-Caller": {"variable_name": "system__caller_id"},
    }
    if hooks.own_numbers:
        headers["X-Called"] = {"variable_name": "system__called_number"}
        headers["X-Own-Numbers"] = hooks.own_numbers
    history = {"type": "string", "dynamic_variable": HISTORY_FIELD}
    body = {**tool.parameters, "properties": {**tool.parameters["properties"], HISTORY_FIELD: history}}
    config = {
        "type": "webhook",
        "name": tool.name,
        "description": tool.description,
        "api_schema": {
            "url": f"{hooks.url}/elevenlabs/{tool.name}",
            "method": "POST",
            "request_headers": headers,
            "request_body_schema": body,
        },
        "response_timeout_secs": _seconds_to_wait(most=300),
        # By default the model is not told why a request was refused.
        "tool_error_handling_mode": "passthrough",
        "assignments": [{"dynamic_variable": TRANSFER_FIELD, "value_path": TRANSFER_FIELD}],
    }
    return {"tool_config": config}


VOICE_SHAPES: dict[str, Callable[[Definition, Hooks], JsonObject]] = {
    "vapi": _vapi,
    "retell": _retell,
    "elevenlabs": _elevenlabs,
}
