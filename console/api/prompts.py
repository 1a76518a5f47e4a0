"""Named prompts. Here they go by their names without `prompt.`, in any letter case."""

from functools import partial

from ninja import Router
from pydantic import BaseModel, Field

from console.api.bodies import BaseRevision, Body
from console.api.functions import FunctionSummary, summary_fields
from console.api.keys import KeyedRequest
from console.api.paging import PAGE_SIZE, Limit, Page, page
from console.api.trials import TrialSlugs, add_trial_routes
from functions_app.actions import functions
from functions_app.actions.deleting import delete_function
from functions_app.formats.function.kinds import PROMPT
from functions_app.formats.function.pair import Pair
from functions_app.json_types import JsonObject
from functions_app.models import Function
from functions_app.queries.catalogue import resolve
from functions_app.queries.dependants import Change
from functions_app.queries.includers import Includer, includers_of, prompt_problems
from functions_app.queries.prompts import stored_name

router = Router(tags=["Prompts"])


class PromptSummary(FunctionSummary):
    pass


class PromptUser(BaseModel):
    service: str | None = Field(description="Its service's slug; null for a global prompt.")
    agent: str | None
    step: str | None
    prompt: str | None


class PromptFile(PromptSummary):
    text: str
    note: str
    included_by: list[PromptUser] = Field(description="The agents, steps and prompts that include it.")
    warnings: list[JsonObject] = Field(description="Problems with its includes, such as an unknown name.")


class PromptChange(Body):
    text: str = Field(description="The text of prompts/NAME.md. `{{prompt:Name}}` includes another prompt.")
    note: str | None = Field(None, description="What changed, for the history.")
    base_revision: BaseRevision = None
    trial: TrialSlugs = None


@router.get("/prompts", response=Page[PromptSummary], exclude_unset=True)
def list_prompts(request: KeyedRequest, after: str = "", limit: Limit = PAGE_SIZE) -> Page[PromptSummary]:
    """What each name means in this service: its own prompt or else the global one."""
    prompts = sorted(resolve(request.auth.scope, kind=PROMPT, with_unreleased=True).items())
    rows = [prompt for key, prompt in prompts if key > PROMPT.qualified(after).lower()]
    return page(request, rows, limit, present=_summary, cursor="bare_name")


@router.get("/prompts/{name}", response=PromptFile, exclude_unset=True)
def get_prompt(request: KeyedRequest, name: str) -> PromptFile:
    """A prompt's text as it was typed, and what includes it."""
    return _file(request, functions.get_function(request.auth, stored_name(request.auth.scope, name)))


@router.put("/prompts/{name}", response=PromptFile, exclude_unset=True)
def save_prompt(request: KeyedRequest, name: str, body: PromptChange) -> PromptFile:
    """Saves a prompt, unless that makes a cycle or too large a text. A global's name makes a copy."""
    prompt = functions.save_function(
        request.auth,
        pair=Pair(stored_name(request.auth.scope, name), body.text),
        base_revision=body.base_revision,
        note=body.note or "",
        trial=body.trial,
    )
    return _file(request, prompt)


@router.delete("/prompts/{name}", response={204: None})
def delete_prompt(request: KeyedRequest, name: str) -> None:
    """Deletes the service's own prompt. Its includes get the global of that name, or else stay as typed."""
    delete_function(request.auth, name=stored_name(request.auth.scope, name))


def _summary(prompt: Function) -> PromptSummary:
    return PromptSummary(**summary_fields(prompt))


def _file(request: KeyedRequest, prompt: Function) -> PromptFile:
    scope = request.auth.scope
    as_saved = Change([prompt.newest_pair], trial=prompt.trial_services or None)
    return PromptFile(
        **summary_fields(prompt),
        text=prompt.newest.code,
        note=prompt.newest.note,
        included_by=[_user(includer) for includer in includers_of(scope, prompt.name)],
        warnings=[problem.as_json() for problem in prompt_problems(scope, as_saved)],
    )


def _user(includer: Includer) -> PromptUser:
    user = PromptUser(service=None, agent=None, step=includer.step or None, prompt=None)
    if includer.service:
        user.service = includer.service.slug
    if includer.agent:
        user.agent = includer.agent.slug
    if includer.prompt:
        user.prompt = includer.prompt.bare_name
    return user


add_trial_routes("prompts", PromptFile, full_name=partial(stored_name, None), present=_file)
