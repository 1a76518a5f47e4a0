"""Why an action said no. Each text is a sentence for whoever asked."""

from collections.abc import Sequence

from functions_app.problems import Problem


class ActionError(Exception):
    """A refusal by an action. `problems` point at the places in files that caused it, if any did."""

    def __init__(self, message: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.problems = problems


class NotFound(ActionError):
    """It does not exist, or belongs to another service."""


class Forbidden(ActionError):
    """The actor's role does not allow it."""


class Invalid(ActionError):
    """The input needs correcting."""


class Conflict(ActionError):
    """It has changed since the actor last saw it."""
