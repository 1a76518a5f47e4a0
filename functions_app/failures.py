"""How a call fails, and what the model is told about it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CallError:
    """Why a call failed, as its result says it. `line` is a line of the function's own code."""

    code: str
    message: str
    line: int | None = None


class CallFailure(Exception):
    """Ends a call. The function's own code cannot catch it."""

    def __init__(self, code: str, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.error = CallError(code, message, line)


def over_limit(message: str) -> CallFailure:
    return CallFailure("limit_exceeded", message)


def reply_for(error: CallError) -> str:
    """Words the failure for the model, with what to do next."""
    if error.code == "invalid_arguments":
        return f"{error.message} Correct the arguments and call the function again."
    if error.code == "not_available":
        return error.message
    return f"The function failed: {error.message.rstrip('.')}. Tell the user that this could not be done."
