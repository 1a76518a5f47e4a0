"""Keeping the history of an agent's own prompt, and of its steps'."""

from functions_app.actions.actors import Actor
from functions_app.formats.service.agent import AgentSpec
from functions_app.models import Agent
from functions_app.queries.agents import own_prompts

EARLIER_NOTE = "Saved before history was kept"


def add_prompt_revisions(
    actor: Actor, agent: Agent, *, before: AgentSpec, after: AgentSpec, note: str
) -> None:
    """Adds a revision for each prompt that a save changes.

    History goes by a step's slug, so a step that is deleted and added again goes on with its own.
    """
    old_prompts = own_prompts(before)
    new_prompts = own_prompts(after)
    for step, text in old_prompts.items():
        # An earlier release kept no history, so the text that goes may be in no revision yet.
        if text != new_prompts.get(step) and text != _latest_text(agent, step):
            _add(agent, step, text, author="", note=EARLIER_NOTE)
    for step, text in new_prompts.items():
        if text == old_prompts.get(step):
            continue
        # A new step without a prompt needs a revision only to supersede a deleted step's.
        if text or _latest_text(agent, step):
            _add(agent, step, text, author=actor.label, note=note)


def _latest_text(agent: Agent, step: str) -> str:
    return agent.prompt_revisions.filter(step=step).values_list("text", flat=True).first() or ""


def _add(agent: Agent, step: str, text: str, *, author: str, note: str) -> None:
    last = agent.prompt_revisions.filter(step=step).values_list("number", flat=True).first() or 0
    agent.prompt_revisions.create(step=step, number=last + 1, text=text, author=author, note=note)
