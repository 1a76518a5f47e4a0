"""Reading what a model's server sends: a chat completion, or its reason for giving none."""

import json
import re

from pydantic import BaseModel, Field, ValidationError

from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits, size_text
from functions_app.playground.endpoint import CHECK, CHECK_URL, Answer, ModelFailure, ToolCall
from functions_app.playground.entries import is_json_object
from functions_app.runtime.outputs import Outputs

STATUS_CAUSES = {
    401: "The model's server did not accept the key. " + CHECK.format("it"),
    403: "The model's server does not allow this request (error 403).",
    404: "The model's server does not know this URL or model. " + CHECK.format("both"),
    429: "The model's server is limiting requests, or the account's quota is used up. Try again later.",
}
NONSENSE = f"The model's server answered with something that is not a chat completion. {CHECK_URL}"
TOO_LONG = "The answer was cut off at the model's length limit."
BROKEN_OFF = "The answer was cut off by a fault of the model's server."
# By finish_reason. `model_length` and `error` are Mistral's, and the last is DeepSeek's.
CUT_OFF = {
    "length": TOO_LONG,
    "model_length": TOO_LONG,
    "content_filter": "The answer was cut off by the provider's content filter.",
    "error": BROKEN_OFF,
    "insufficient_system_resource": BROKEN_OFF,
}
# OpenAI's own fields that we do not read. They are not for sending back.
UNREAD = {"role", "annotations", "audio", "function_call", "type", "index"}
# Where servers put their reason, or what holds it. OpenRouter passes one on in `metadata.raw`.
REASON_FIELDS = ("error", "message", "detail", "msg", "metadata", "raw")
# How a server quotes a key of which it shows only the ends.
STARRED_KEY = re.compile(r"[\w-]*\*{4,}[\w-]*")


# The SDK's own types check nothing, and demand fields that compatible servers leave out.
class _Function(BaseModel):
    name: str
    arguments: Json = None


class _Call(BaseModel, extra="allow"):
    function: _Function


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None


class _Message(BaseModel, extra="allow"):
    content: str | list[_Part | str] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: Json = None
    error: Json = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    error: Json = None


def read_answer(body: bytes, outputs: Outputs) -> Answer:
    """Reads the body of a 2xx response. Raises ModelFailure if it holds no answer."""
    if len(body) > limits().reply_bytes:
        raise ModelFailure(f"The model's answer is over the limit of {size_text(limits().reply_bytes)}.")
    try:
        completion = _Completion.model_validate_json(body)
    except ValidationError:
        raise _error_in_success(reason_in(body), outputs) from None
    choice = completion.choices[0]
    reason = _reason([completion.error, choice.error])
    if reason or choice.error:
        raise _error_in_success(reason, outputs)
    message = choice.message
    calls = message.tool_calls or []
    cut_off = CUT_OFF.get(str(choice.finish_reason), "")
    lost_call = bool(cut_off and calls) and not _has_whole_arguments(calls[-1])
    if lost_call:
        calls = []
    text = outputs.text(_text(message)).strip()
    tool_calls = [_tool_call(call, outputs) for call in calls]
    return Answer(text, tool_calls, _extras(message, outputs), cut_off, lost_call)


def refusal(status: int, reason: str, outputs: Outputs) -> ModelFailure:
    """Explains a response that is not 2xx."""
    if status < 400:
        return ModelFailure(f"The model's server redirects to another address. {CHECK_URL}")
    cause = STATUS_CAUSES.get(status, f"The model's server answered with error {status}.")
    return _failure(cause, reason, outputs)


def reason_in(body: bytes) -> str:
    """Gives the server's own words from an error's body, not yet redacted, or a blank."""
    try:
        return _reason(json.loads(body[: limits().reply_bytes]))
    except (ValueError, RecursionError):
        return ""


def _reason(error: Json) -> str:
    if isinstance(error, str):
        return error.strip()
    if isinstance(error, list):
        return " ".join(filter(None, map(_reason, error)))
    if not isinstance(error, dict):
        return ""
    found = [_reason(error.get(name)) for name in REASON_FIELDS]
    reason = ": ".join(dict.fromkeys(filter(None, found)))
    # A validation error names the field apart from its message.
    if reason and isinstance(error.get("loc"), list):
        place = ".".join(map(str, error["loc"]))
        return f"{place}: {reason}"
    return reason


def _error_in_success(reason: str, outputs: Outputs) -> ModelFailure:
    if not reason:
        return ModelFailure(NONSENSE)
    return _failure("The model's server answered with an error.", reason, outputs)


def _failure(cause: str, reason: str, outputs: Outputs) -> ModelFailure:
    if not reason:
        return ModelFailure(cause)
    said, _cut = outputs.start_of(reason, 500)
    return ModelFailure(f"{cause} It said: {STARRED_KEY.sub('****', said)}")


def _text(message: _Message) -> str:
    content = message.content
    if isinstance(content, list):
        content = "".join(map(_part_text, content))
    return content or message.refusal or ""


def _part_text(part: _Part | str) -> str:
    """Gives what a part says to the user. Other parts hold the model's thinking, or an image."""
    if isinstance(part, str):
        return part
    if part.type not in ("text", "output_text", "refusal"):
        return ""
    return part.text or part.refusal or ""


def _has_whole_arguments(call: _Call) -> bool:
    arguments = call.function.arguments
    if isinstance(arguments, str):
        return is_json_object(arguments)
    return isinstance(arguments, dict)


def _tool_call(call: _Call, outputs: Outputs) -> ToolCall:
    name = outputs.text(call.function.name)
    arguments = outputs.text(_json_text(call.function.arguments))
    return ToolCall(name, arguments, _extras(call, outputs))


def _extras(part: _Message | _Call, outputs: Outputs) -> JsonObject:
    fields = part.model_extra or {}
    extras = {name: value for name, value in fields.items() if name not in UNREAD and value is not None}
    return dict(outputs.value(extras))


def _json_text(arguments: Json) -> str:
    """Gives a call's arguments as JSON text, though some servers send an object or nothing at all."""
    if arguments in (None, ""):
        return "{}"
    if isinstance(arguments, str):
        return arguments
    return json.dumps(arguments, ensure_ascii=False)
