"""What a prompt's editor shows beside the text: its problems, and the text as the model gets it."""

from typing import Any

from console.pages import workbench
from functions_app.actions.actors import Actor
from functions_app.formats.function.pair import Pair, PairReport
from functions_app.formats.prompts.includes import include_of, includes_in
from functions_app.models import Service
from functions_app.problems import has_errors
from functions_app.queries.catalogue import find_function
from functions_app.queries.dependants import Change
from functions_app.queries.includers import prompt_problems, prompts_after

PROMPT_PANELS = {**workbench.PROBLEM_PANELS, "expanded": "prompts/editor.html#expanded"}


def prompt_context(actor: Actor, pair: Pair, report: PairReport) -> dict[str, Any]:
    """Gives what PROMPT_PANELS show of a checked prompt, and the names that the editor completes."""
    name = pair.kind.bare(pair.name)
    change = Change([pair], trial=_trial_of(actor, pair))
    problems = report.problems or prompt_problems(actor.scope, change)
    prompts = prompts_after(actor.scope, change)
    keys = dict.fromkeys(include.key for include in includes_in(pair.code))
    included = [prompts.by_key[key].name for key in keys if key in prompts.by_key]
    context = {
        **workbench.problem_context(problems),
        "noun": pair.kind.noun,
        "include": include_of(name),
        "included": [pair.kind.qualified(each) for each in included],
        "words": {"prompts": [each for each in prompts.names if each != name]},
    }
    if not has_errors(problems):
        context["expanded"] = prompts.expand(pair.code).strip()
    return context


def _trial_of(actor: Actor, pair: Pair) -> list[Service] | None:
    saved = find_function(actor.scope, pair.name)
    if saved is None or saved.trial is None:
        return None
    return saved.trial_services
