"""What a change to prompts must pass. They are saved, renamed and deleted as functions are."""

from functions_app.actions.errors import Invalid
from functions_app.models import Service
from functions_app.queries.dependants import Change
from functions_app.queries.includers import change_problems

_REFUSALS = {
    "prompt_cycle": "This would make a cycle of prompts.",
    "prompt_too_big": "This would make a text too large, with all that it includes.",
}


def require_expandable(scope: Service | None, change: Change) -> None:
    """Refuses a change that makes a cycle or too large a text in its own scope. Ask under the lock."""
    errors = [problem for problem in change_problems(scope, change) if problem.severity == "error"]
    if errors:
        raise Invalid(_REFUSALS[errors[0].code], errors)
