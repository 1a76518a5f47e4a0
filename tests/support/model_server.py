"""A model that follows a script, behind OpenAI's chat completions API on loopback.

server = scripted_model(web_server(), [[("lookup_order", {"order_id": "A-17"})], "It has shipped."])
OpenAI(base_url=f"{server.url}/v1", api_key="any")
server.requests[-1].json()["messages"], server.turns (those still to come), server.refusals

A turn is the assistant's text, or a list of calls. Arguments given as text are sent as they are.
A turn may also be a `Reply`, or a function from the Request to a turn.
"""

import json
import re
from itertools import count

from tests.support.servers import Reply

TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
ROLES = ("system", "developer", "user", "assistant", "tool")


def scripted_model(server, turns):
    server.turns, server.refusals = list(turns), []
    call_ids = (f"call_{number}" for number in count(1))

    def answer(request):
        body = request.json()
        if fault := next(_faults(body), None if server.turns else "The script has no more turns."):
            server.refusals.append(fault)
            return Reply({"error": {"message": fault, "type": "invalid_request_error"}}, 400)
        turn = server.turns.pop(0)
        turn = turn(request) if callable(turn) else turn
        return turn if isinstance(turn, Reply) else _completion(body["model"], turn, call_ids)

    server.route("/v1/chat/completions", answer)
    return server


def _completion(model, turn, call_ids):
    if isinstance(turn, str):
        message, reason = {"content": turn}, "stop"
    else:
        calls = [_call(next(call_ids), name, arguments) for name, arguments in turn]
        message, reason = {"content": None, "tool_calls": calls}, "tool_calls"
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [choice],
    }


def _call(call_id, name, arguments):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": text}}


def _faults(body):
    if not body.get("model"):
        yield "You must provide a model parameter."
    if not body.get("messages"):
        yield "Invalid 'messages': empty array."
    if "tools" in body and not body["tools"]:
        yield "Invalid 'tools': empty array."
    for tool in body.get("tools", []):
        yield from _function_faults(tool)
        if tool["function"].get("parameters", {"type": "object"}).get("type") != "object":
            yield "A function's schema must be of type 'object'."
    for message in body["messages"]:
        yield from _message_faults(message)
    yield from _pairing_faults(body["messages"])


def _function_faults(item):
    if item.get("type") != "function" or not isinstance(item.get("function"), dict):
        yield "Expected the type 'function' and a 'function' object."
    if not TOOL_NAME.fullmatch(item["function"].get("name", "")):
        yield f"Invalid function name: it must match {TOOL_NAME.pattern}."


def _message_faults(message):
    if message.get("role") not in ROLES:
        yield f"Invalid 'role': {message.get('role')!r}."
    calls = message.get("tool_calls")
    if calls == []:
        yield "Invalid 'tool_calls': empty array."
    if not isinstance(message.get("content"), str | list) and not (calls and message.get("content") is None):
        yield "Invalid 'content': expected a string."
    for call in calls or []:
        yield from _function_faults(call)
        if not isinstance(call.get("id"), str) or not isinstance(call["function"].get("arguments"), str):
            yield "A tool call's 'id' and 'arguments' must be strings."


def _pairing_faults(messages):
    waiting = []
    for message in [*messages, {"role": "user"}]:
        if message["role"] != "tool":
            if waiting:
                yield f"These tool calls did not have response messages: {', '.join(waiting)}."
            waiting = [call["id"] for call in message.get("tool_calls") or []]
        elif message.get("tool_call_id") in waiting:
            waiting.remove(message["tool_call_id"])
        else:
            yield "A message with role 'tool' must respond to a preceding message with 'tool_calls'."
