"""The prompts that an agent and its steps hold themselves: their problems, and what they tell the model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

from django.utils.timezone import now

from functions_app.formats.prompts.checks import check_includes, prompt_file
from functions_app.formats.prompts.includes import Prompts, includes_in
from functions_app.formats.prompts.names import prompt_name_problem
from functions_app.formats.service.agent import AgentSpec
from functions_app.formats.service.folder import prompt_path
from functions_app.models import Service
from functions_app.problems import Problem
from functions_app.queries.agents import own_prompts
from functions_app.queries.prompts import prompts_of
from functions_app.runtime.instructions import joined, write_instructions
from functions_app.runtime.values import Conversation

_MOST_NOTICES = 10


@dataclass(frozen=True)
class Notice:
    """A problem that shows in the instructions."""

    # The text that has it, as a sentence would call it.
    place: str
    problem: Problem
    # The name of a prompt that would mend it by being created, or blank.
    missing_name: str


@dataclass(frozen=True)
class Preview:
    """What some prompts tell the model at the start of a conversation."""

    instructions: str
    notices: list[Notice]
    # The names of the prompts that they include, directly or not.
    included: list[str]
    # The names of all that they could include.
    names: list[str]


def own_prompt_problems(service: Service, spec: AgentSpec, *, stored: AgentSpec) -> list[Problem]:
    """Checks the includes of an agent and its steps, as the next state of `stored`.

    A prompt that stays as it is has only warnings. A global may have made it too big, and that must
    block no other edit.
    """
    texts = {step: text for step, text in own_prompts(spec).items() if "{{" in text}
    if not texts:
        return []
    prompts = prompts_of(service)
    stored_texts = own_prompts(stored)
    problems = []
    for step, text in texts.items():
        found = check_includes(text, prompts, file=prompt_path(spec.slug, step))
        if text == stored_texts.get(step):
            found = [replace(problem, severity="warning") for problem in found]
        problems += found
    return problems


def prompt_warnings(service: Service, stored: AgentSpec) -> list[Problem]:
    """Checks the includes of an agent that is saved."""
    return own_prompt_problems(service, stored, stored=stored)


def preview_of(service: Service, texts: Mapping[str, str], time_zone: str) -> Preview:
    """Writes the instructions for prompts that need not be saved. `texts` has each under its place."""
    prompts = prompts_of(service)
    expanded = [prompts.expand(text) for text in texts.values()]
    reached = {key for text in texts.values() for key in prompts.reached_from(text)}
    included = [prompts.by_key[key].name for key in sorted(reached) if key in prompts.by_key]
    return Preview(
        instructions=write_instructions(joined(expanded), Conversation(), time_zone, now()),
        notices=list(islice(_all_notices(texts, included, prompts), _MOST_NOTICES)),
        included=included,
        names=prompts.names,
    )


def _all_notices(texts: Mapping[str, str], included: list[str], prompts: Prompts) -> Iterator[Notice]:
    for place, text in texts.items():
        yield from _notices(place, text, prompts, file="the text")
    for name in included:
        for notice in _notices(f"the prompt {name}", prompts.texts[name], prompts, file=prompt_file(name)):
            # The text that includes it has told of those already.
            if notice.problem.code not in ("prompt_cycle", "prompt_too_big"):
                yield notice


def _notices(place: str, text: str, prompts: Prompts, *, file: str) -> Iterator[Notice]:
    """Gives a text's problems, each only where it first occurs."""
    told = set()
    for problem in check_includes(text, prompts, file=file):
        if problem.message not in told:
            told.add(problem.message)
            yield Notice(place, problem, _missing_name(text, problem))


def _missing_name(text: str, problem: Problem) -> str:
    if problem.code != "unknown_prompt":
        return ""
    line = text.split("\n")[problem.line - 1]
    name = includes_in(line[problem.column - 1 :])[0].name
    if prompt_name_problem(name):
        return ""
    return name
