"""A model that follows a script, behind OpenAI's chat completions API on loopback.

server = scripted_model(web_server(), [[("lookup_order", {"order_id": "A-17"})], "It has shipped."])
OpenAI(base_url=f"{server.url}/v1", api_key="any")
server.requests[-1].json()["messages"], server.turns (those still to come), server.refusals

A turn is the assistant's text, or a list of calls. Arguments given as text are sent as they are.
A turn may also be a `Reply`, or a function from the Request to a turn.

`provider=Gemini()` and the like add that provider's fields and refusals. Their rules are from Google's page
"Thought signatures", DeepSeek's "Thinking Mode", and the errors that users of the three have published.
"""

import json
import re
from itertools import chain, count

from tests.support.servers import Reply

TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
ROLES = ("system", "developer", "user", "assistant", "tool")


class Plain:
    """A server that refuses any field that is not OpenAI's, and arguments that it cannot parse."""

    def faults(self, body):
        for message in body["messages"]:
            unknown = set(message) - {"role", "content", "tool_calls", "tool_call_id"}
            for call in message.get("tool_calls", []):
                yield from _argument_faults(call["function"]["arguments"])
                unknown |= set(call) - {"id", "type", "function"}
            yield from (f"property '{name}' is unsupported" for name in unknown)

    def add_fields(self, message):
        pass

    def error(self, fault):
        return {"error": {"message": fault, "type": "invalid_request_error"}}


class Lenient(Plain):
    def faults(self, body):
        return iter(())


class Gpt56(Plain):
    def faults(self, body):
        if "tools" in body and body.get("reasoning_effort") != "none":
            yield "Function tools with reasoning_effort are not supported. Set reasoning_effort to 'none'."
        if "tools" not in body and "parallel_tool_calls" in body:
            yield "'parallel_tool_calls' is only allowed when 'tools' are specified."


class Gemini(Plain):
    def __init__(self):
        self.signatures = ["skip_thought_signature_validator", "context_engineering_is_the_way_to_go"]

    def faults(self, body):
        roles = [message["role"] for message in body["messages"]]
        for at, message in enumerate(body["messages"]):
            if "tool_calls" not in message:
                continue
            if at == 0 or roles[at - 1] not in ("user", "tool"):
                yield (
                    "Please ensure that function call turn comes immediately after a user turn "
                    "or after a function response turn."
                )
            signature = message["tool_calls"][0].get("extra_content", {}).get("google", {})
            if signature and signature["thought_signature"] not in self.signatures:
                yield "Corrupted thought signature."
            # Only the calls since the user's last message need one.
            if not signature and "user" not in roles[at:]:
                yield "Function call is missing a thought_signature in functionCall parts."

    def add_fields(self, message):
        self.signatures.append(f"c2lnbmF0dXJl+{len(self.signatures)}==")
        signed = message.get("tool_calls", [message])[0]
        signed["extra_content"] = {"google": {"thought_signature": self.signatures[-1]}}

    def error(self, fault):
        return [{"error": {"code": 400, "message": fault, "status": "INVALID_ARGUMENT"}}]


class DeepSeek(Plain):
    def __init__(self, reasoning="Let me think."):
        self.reasoning = reasoning

    def faults(self, body):
        answers = [message for message in body["messages"] if message["role"] == "assistant"]
        if "tools" in body and not all(answer.get("reasoning_content") for answer in answers):
            yield "The `reasoning_content` in the thinking mode must be passed back to the API."

    def add_fields(self, message):
        message["reasoning_content"] = self.reasoning


def scripted_model(server, turns, provider=None):
    provider = provider or Lenient()
    server.turns, server.refusals = list(turns), []
    call_ids = (f"call_{number}" for number in count(1))

    def answer(request):
        body = request.json()
        faults = chain(_faults(body), provider.faults(body))
        if fault := next(faults, None if server.turns else "The script has no more turns."):
            server.refusals.append(fault)
            return Reply(provider.error(fault), 400)
        turn = server.turns.pop(0)
        turn = turn(request) if callable(turn) else turn
        if isinstance(turn, Reply):
            return turn
        completion = _completion(body["model"], turn, call_ids)
        provider.add_fields(completion["choices"][0]["message"])
        return completion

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


def _argument_faults(text):
    """Servers that put the chat into a template, such as vLLM, parse each call's arguments."""
    try:
        if not isinstance(json.loads(text), dict):
            yield "Can only get item pairs from a mapping."
    except ValueError as error:
        yield str(error)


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
