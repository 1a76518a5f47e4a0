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
    with _editing_steps(actor, slug) as steps:
        if problem := slug_problem(step, "a step"):
            raise Invalid(problem)
        if step in steps:
            raise Invalid(f"There is already a step named {step}.")
        steps[step] = StepSpec(step, prompt, tuple(functions))


def change_step(
    actor: Actor, *, slug: str, step: str, prompt: str, functions: Sequence[str], base_revision: int | None
) -> None:
    with _editing_steps(actor, slug, step, base_revision) as steps:
        steps[step] = replace(steps[step], prompt=prompt, functions=tuple(functions))


def move_step(actor: Actor, *, slug: str, step: str, by: int) -> None:
    """Moves a step `by` places: towards the start if negative, and never past either end."""
    with _editing_steps(actor, slug, step) as steps:
        order = list(steps)
        position = max(0, order.index(step) + by)
        order.remove(step)
        order.insert(position, step)
        # Putting a key in again moves it to the end of the dict.
        for name in order:
            steps[name] = steps.pop(name)


def delete_step(actor: Actor, *, slug: str, step: str) -> None:
    with _editing_steps(actor, slug, step) as steps:
        del steps[step]


@contextmanager
def _editing_steps(
    actor: Actor, slug: str, step: str = "", base_revision: int | None = None
) -> Iterator[dict[str, StepSpec]]:
    """Yields the agent's steps by slug and in order, and saves them as the block leaves them."""
    with actor.writing():
        agent = get_agent(actor, slug, step=step)
        steps = {spec.slug: spec for spec in spec_of(agent).steps}
        yield steps
        save_agent(actor, slug=slug, steps=tuple(steps.values()), base_revision=base_revision)
