"""`air.require_approval` within one call: which texts it gets past, and where it ends to ask a person."""

from collections.abc import Callable

from functions_app.failures import CallError, CallFailure
from functions_app.runtime.outputs import Outputs
from functions_app.runtime.trace import Trace

LONGEST_QUESTION = 2000
MOST_QUESTIONS = 20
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
        if not text.strip() or len(text) > LONGEST_QUESTION:
            raise ValueError(f"The text of an approval needs 1 to {LONGEST_QUESTION:,} characters.")
        if has_acted:
            raise CallFailure(TOO_LATE.code, TOO_LATE.message)
        # Redacted now, since a locked secret's placeholder is another in each run.
        text = self._outputs.text(text)
        approved = self.open is None and self._is_approved(text)
        self._trace.add("approval", text=text, approved=approved)
        if approved:
            self.passed.append(text)
            return
        self.open = self.open or text
        raise AwaitsApproval
