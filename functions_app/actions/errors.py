"""Why an action said no. Each text is a sentence for whoever asked."""

from collections.abc import Sequence

from functions_app.problems import Problem


class ActionError(Exception):
    """A refusal by an action. `problems` point at the places in files that caused it, if any did."""

    def __init__(self, message: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.problems = problems


class NotFound(ActionError):
    """A refusal because the subject does not exist, or belongs to another service."""


class Forbidden(ActionError):
    """A refusal because the actor's role does not allow the action."""


class Invalid(ActionError):
    """A refusal because the input needs correcting."""


class Conflict(ActionError):
    """A refusal because of the subject's state, such as a change since the actor last saw it."""


class Unavailable(ActionError):
    """A refusal of what may work later. Without a message, the database cannot be read or written."""

    def __init__(self, message: str = "") -> None:
        no_database = "The console's database is not available just now. Try again in a few seconds."
        super().__init__(message or no_database)
