"""`air.require_approval` within one call: which texts it gets past, and where it ends to ask a person."""

from collections.abc import Callable, Mapping, Sequence

from functions_app.failures import CallError, CallFailure, over_limit
from functions_app.runtime.outputs import Outputs
from functions_app.runtime.trace import Trace

LONGEST_QUESTION = 2000
MOST_QUESTIONS = 20
SHOWN_TURNS = 10
LONGEST_TURN = 1000
ASKED = (
    "Nothing has been done yet. This needs a person's approval, and a person has been asked. "
    "Tell the user that it is waiting for approval, and do not say that it was done."
)
TOO_LATE = CallError(
    "refused",
    "The function asked for approval after it had sent a mail, or a request that can change something. "
    "An approved function runs again from the top, so it must ask first.",
)


class AwaitsApproval(Exception):
    """Ends a call, successfully, at a question that nobody has approved. Its own code cannot catch it."""


class Questions:
    """The approvals that one call asks for."""

    def __init__(self, is_approved: Callable[[str], bool], outputs: Outputs, trace: Trace) -> None:
        self._is_approved = is_approved
        self._outputs = outputs
        self._trace = trace
        self.passed: list[str] = []
        # The text at which the call ended, if it did.
        self.open: str | None = None

    def ask(self, text: str, *, has_acted: bool) -> None:
        """Returns if the text has been approved, and otherwise raises AwaitsApproval."""
        # Not a ValueError: the text may be the model's, and an `except` would lead past the question.
        if not text.strip():
            raise CallFailure("refused", "The text of an approval is blank, so nobody was asked.")
        if len(text) > LONGEST_QUESTION:
            raise over_limit(f"The text of an approval went over {LONGEST_QUESTION:,} characters, its limit.")
        if has_acted:
            raise CallFailure(TOO_LATE.code, TOO_LATE.message)
        # Redacted now, since a locked secret's placeholder is another in each run.
        text = self._outputs.text(text)
        approved = self._is_approved(text)
        self._trace.add("approval", text=text, approved=approved)
        if approved:
            self.passed.append(text)
            return
        self.open = text
        raise AwaitsApproval

    def stop_if_asked(self) -> None:
        """Stops what was gathered with a question, which would run on until the function next waits."""
        if self.open is not None:
            raise AwaitsApproval


def last_turns(history: Sequence[Mapping[str, str]], outputs: Outputs) -> list[dict[str, str]]:
    """Gives the end of a call's history, redacted and shortened, for whoever decides."""

    def shown(text: str) -> str:
        start, was_cut = outputs.start_of(text, LONGEST_TURN)
        if was_cut:
            start += "…"
        return start

    return [
        {"role": shown(turn["role"]), "content": shown(turn["content"])} for turn in history[-SHOWN_TURNS:]
    ]
