"""How a call fails, and what the model is told about it."""

import re
from dataclasses import dataclass, replace

from functions_app.json_types import JsonObject

# The code of `air.fail`, whose message is the model's whole reply.
FUNCTION_FAILED = "function_failed"
CHECK_FIRST = (
    "It may have acted all the same, because a request, mail or text was already on its way. "
    "Tell the user that the outcome is not known, and check whether it took effect before repeating it."
)

_ADVICE_TO_REPEAT = re.compile(
    r"\b(?:try|trying|call|list|run|send) (?:\w+ ){0,3}again\b"
    r"|\bplease retry\b|\bretry (?:after|in|it|later|the)\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(f"{_ADVICE_TO_REPEAT.pattern}|could not be done", re.IGNORECASE)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+")


@dataclass(frozen=True)
class CallError:
    """Why a call failed, as its result says it. `line` is a line of the function's own code."""

    code: str
    message: str
    line: int | None = None
    # Whether something that can change the world had left by then, such as a POST or a mail.
    may_have_acted: bool = False
    # Whether the cause is the server's load and not the call, so that a later try may succeed.
    busy: bool = False

    def as_json(self) -> JsonObject:
        return {
            "code": self.code,
            "message": self.message,
            "line": self.line,
            "may_have_acted": self.may_have_acted,
        }


class CallFailure(Exception):
    """Ends a call. The function's own code cannot catch it."""

    def __init__(self, code: str, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.error = CallError(code, message, line)


def over_limit(message: str) -> CallFailure:
    return CallFailure("limit_exceeded", message)


def too_busy(message: str) -> CallFailure:
    """Makes the failure of a call for which the server has no room just now."""
    failure = over_limit(message)
    failure.error = replace(failure.error, busy=True)
    return failure


def reply_for(error: CallError) -> str:
    """Words the failure for the model, with one piece of advice on what to do next.

    The message may bring its own, since functions and providers write messages too.
    """
    if error.code == FUNCTION_FAILED:
        return error.message
    if error.may_have_acted:
        return f"{_failed(_without_denials(error.message))} {CHECK_FIRST}"
    if error.code == "invalid_arguments":
        return f"{error.message} Correct the arguments and call the function again."
    if error.code == "not_available":
        return error.message
    if _ADVICE_TO_REPEAT.search(error.message):
        return _failed(error.message)
    if error.busy:
        return f"{_failed(error.message)} Try again in a moment."
    return reply_to_give_up(error)


def reply_to_give_up(error: CallError) -> str:
    return f"{_failed(error.message)} Tell the user that this could not be done."


def _failed(cause: str) -> str:
    if not cause:
        return "The function failed."
    return f"The function failed: {cause.rstrip('.')}."


def _without_denials(message: str) -> str:
    """Leaves out the sentences that would make the model think that nothing has happened."""
    sentences = _SENTENCE_BREAK.split(message)
    return " ".join(sentence for sentence in sentences if not _DENIAL.search(sentence))
