"""Adding, changing, moving and deleting one step of an agent."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent, save_agent
from functions_app.actions.errors import Invalid
from functions_app.formats.service.agent import StepSpec
from functions_app.formats.service.agent_checks import slug_problem
from functions_app.queries.agents import spec_of


def add_step(actor: Actor, *, slug: str, step: str, prompt: str, functions: Sequence[str]) -> None:
    with _steps(actor, slug) as steps:
        if problem := slug_problem(step, "a step"):
            raise Invalid(problem)
        if step in steps:
            raise Invalid(f"There is already a step named {step}.")
        steps[step] = StepSpec(step, prompt, tuple(functions))


def change_step(
    actor: Actor, *, slug: str, step: str, prompt: str, functions: Sequence[str], base_revision: int | None
) -> None:
    with _steps(actor, slug, step, base_revision) as steps:
        steps[step] = replace(steps[step], prompt=prompt, functions=tuple(functions))


def move_step(actor: Actor, *, slug: str, step: str, by: int) -> None:
    with _steps(actor, slug, step) as steps:
        order = [each for each in steps if each != step]
        order.insert(max(0, list(steps).index(step) + by), step)
        for each in order:
            steps[each] = steps.pop(each)


def delete_step(actor: Actor, *, slug: str, step: str) -> None:
    with _steps(actor, slug, step) as steps:
        del steps[step]


@contextmanager
def _steps(
    actor: Actor, slug: str, step: str = "", base_revision: int | None = None
) -> Iterator[dict[str, StepSpec]]:
    """The agent's steps in order, saved afterwards."""
    with actor.writing():
        steps = {each.slug: each for each in spec_of(get_agent(actor, slug, step=step)).steps}
        yield steps
        save_agent(actor, slug=slug, steps=tuple(steps.values()), base_revision=base_revision)
