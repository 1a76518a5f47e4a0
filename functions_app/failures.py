"""How a call fails, and what the model is told about it."""

from dataclasses import dataclass, replace

from functions_app.json_types import JsonObject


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
    """Words the failure for the model, with what to do next."""
    if error.code == "invalid_arguments":
        return f"{error.message} Correct the arguments and call the function again."
    if error.code == "not_available":
        return error.message
    return f"The function failed: {error.message.rstrip('.')}. Tell the user that this could not be done."
