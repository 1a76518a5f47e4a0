"""The functions.yaml of an agent or a step: checked as it is typed, saved and run."""

from dataclasses import dataclass, replace
from typing import Any

from asgiref.sync import sync_to_async
from django.db import connections
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from console.links import link, yaml_link
from console.pages import workbench
from console.pages.agents import agent_context
from console.pages.diffs import compare
from console.pages.drafts import draft_link, stray_yaml_drafts
from console.pages.run_form import argument_inputs
from console.pages.yaml_entry_form import entry_choices, posted_entry
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent, save_yaml
from functions_app.actions.drafts import YAML, discard_draft, keep_draft, yaml_drafts, yaml_subject
from functions_app.actions.errors import Conflict, Invalid, NotFound
from functions_app.actions.rehearsals import rehearse_declared
from functions_app.agents import agent_problems, spec_of, yaml_heads
from functions_app.formats.agent import with_yaml, yaml_path
from functions_app.formats.functions_yaml import read_functions_yaml
from functions_app.formats.text import clean_text
from functions_app.formats.yaml_entries import append_entry
from functions_app.models import Agent, Draft, YamlRevision
from functions_app.problems import Problem

FILE = "functions.yaml"
CHECK_PANELS = {
    **workbench.PROBLEM_PANELS,
    "run-function": "agents/yaml_run.html#function",
    "run-arguments": "agents/yaml_run.html#arguments",
}
SAVE_PANELS = {**CHECK_PANELS, "heading": "agents/yaml.html#heading", "banner": "agents/yaml.html#banner"}


@dataclass(frozen=True)
class File:
    agent: Agent
    step: str
    head: YamlRevision | None

    @property
    def text(self) -> str:
        return self.head.text if self.head else ""

    @property
    def number(self) -> int:
        return self.head.number if self.head else 0

    @property
    def subject(self) -> str:
        return yaml_subject(self.agent.pk, self.step)

    def problems(self, text: str) -> list[Problem]:
        """Its own, and the errors that this text causes in the agent's other files."""
        own = yaml_path(self.agent.slug, self.step)
        found = agent_problems(with_yaml(spec_of(self.agent), self.step, text), self.agent)
        return [
            replace(each, file=FILE) if each.file == own else _from_elsewhere(each)
            for each in found
            if each.file == own or each.severity == "error"
        ]


def _from_elsewhere(problem: Problem) -> Problem:
    message = f"On line {problem.line} of {problem.file.split('/', 2)[2]}: {problem.message}"
    return Problem(FILE, 1, 1, "error", problem.code, message)


def _file(actor: Actor, slug: str, step: str) -> File:
    agent = get_agent(actor, slug, step=step)
    return File(agent, step, yaml_heads(agent).get(step))


def _find_file(actor: Actor, slug: str, step: str) -> File | None:
    try:
        return _file(actor, slug, step)
    except NotFound:
        return None


def _opened_file(request: HttpRequest, actor: Actor, slug: str, step: str) -> File | None:
    """Finds the file that the posting tab shows. A new agent under the same slug has another."""
    file = _find_file(actor, slug, step)
    if file and workbench.posted_subject(request) in ("", file.subject):
        return file
    return None


def editor(request: HttpRequest, actor: Actor, slug: str, step: str = "") -> HttpResponse:
    if stray := _stray_draft(request, actor, slug, step):
        return redirect(draft_link(actor, stray))
    file = _file(actor, slug, step)
    drafts = yaml_drafts(actor, file.subject, saved=file.text)
    draft = workbench.asked_draft(request, drafts)
    text = draft.files["text"] if draft else file.text
    base_revision = draft.base_revision if draft else file.number
    context = {
        **agent_context(file.agent),
        **_saved_context(actor, file),
        **_checked_context(request, file, text),
    }
    context |= {
        "text": text,
        "draft": draft,
        "other_drafts": workbench.other_drafts(drafts, draft),
        "is_behind": base_revision != file.number,
        "saved_revision": file.number,
        "base_revision": base_revision,
        "state": {
            **workbench.editor_state(context),
            "saved": {"text": file.text},
            "draft": workbench.tab_state(actor, file.subject, draft),
        },
        **entry_choices(file.agent),
    }
    return render(request, "agents/yaml.html", context)


def _stray_draft(request: HttpRequest, actor: Actor, slug: str, step: str) -> Draft | None:
    """Finds text that was typed at this address for an agent or step that is gone."""
    strays = [each for each in stray_yaml_drafts(actor) if each.name == yaml_path(slug, step)]
    if strays and _find_file(actor, slug, step):
        strays = [each for each in strays if each.token == workbench.asked_token(request)]
    return next(iter(strays), None)


@require_POST
def check(request: HttpRequest, actor: Actor, slug: str, step: str = "") -> HttpResponse:
    file = _opened_file(request, actor, slug, step)
    if file is None:
        _keep_stray(request, actor, slug, step)
        return workbench.panels_response(request, {}, {})
    context = _checked_context(request, file, _keep_typed(request, actor, file))
    return workbench.panels_response(request, CHECK_PANELS, context)


@require_POST
def save(request: HttpRequest, actor: Actor, slug: str, step: str = "") -> HttpResponse:
    file = _opened_file(request, actor, slug, step)
    if file is None:
        draft_url = draft_link(actor, _keep_stray(request, actor, slug, step))
        message = "The agent or step that this file belongs to was deleted since you opened it."
        return workbench.conflict_response(request, message, draft_url=draft_url)
    text, note = _keep_typed(request, actor, file), request.POST.get("note", "")
    context, base = _checked_context(request, file, text), workbench.replaced_revision(request)
    try:
        saved = replace(
            file, head=save_yaml(actor, agent=file.agent, step=step, text=text, note=note, base_revision=base)
        )
    except Conflict as conflict:
        newer = _file(actor, slug, step)
        diffs = [compare(FILE, newer.text, text)]
        return workbench.conflict_response(request, str(conflict), latest=newer.head, diffs=diffs)
    except Invalid as refusal:
        return workbench.panels_response(
            request, CHECK_PANELS, context, show="problems", refusal=f"Not saved. {refusal}"
        )
    discard_draft(actor, tab=workbench.posted_tab(request, file.subject))
    toast = "No changes to save." if saved == file else f"Saved {saved.head}."
    context |= _saved_context(actor, saved)
    context["other_drafts"] = workbench.other_drafts(yaml_drafts(actor, file.subject, saved=saved.text))
    return workbench.panels_response(
        request, SAVE_PANELS, context, revision=saved.number, subject=file.subject, toast=toast
    )


@require_POST
def add(request: HttpRequest, actor: Actor, slug: str, step: str = "") -> HttpResponse:
    """Appends an entry to the posted text, unless the entry would have an error. Nothing is saved."""
    file, text, entry = _file(actor, slug, step), _posted_text(request), posted_entry(request)
    longer = append_entry(text, entry)
    known = {problem.message for problem in file.problems(text)}
    new = (
        each.message
        for each in file.problems(longer)
        if each.severity == "error" and each.message not in known
    )
    if refusal := next(new, None):
        return workbench.panels_response(request, {}, {}, refusal=refusal)
    return workbench.panels_response(
        request, {}, {}, files={"text": longer}, toast=f"Added {entry['name']}. Save to keep it."
    )


@require_POST
async def run(request: HttpRequest, actor: Actor, slug: str, step: str = "") -> HttpResponse:
    # This request's thread opened a connection to sign the user in; the call may wait for long.
    await sync_to_async(connections.close_all)()
    try:
        result = await rehearse_declared(
            actor,
            agent=slug,
            step=step,
            text=_posted_text(request),
            name=request.POST.get("function", ""),
            arguments=request.POST.get("arguments"),
            caller=request.POST.get("caller", "").strip(),
            send_texts="send_texts" in request.POST,
        )
    except Invalid as refusal:
        return workbench.panels_response(request, {}, {}, show="problems", refusal=f"Not run. {refusal}")
    return workbench.panels_response(
        request, {"result": "parts/result.html"}, {"result": result}, show="result"
    )


@require_POST
def discard(request: HttpRequest, actor: Actor, slug: str, step: str = "") -> HttpResponse:
    file = _find_file(actor, slug, step)
    subject = file.subject if file else _stray_subject(request)
    discard_draft(actor, tab=workbench.posted_tab(request, subject))
    # On the saved text, and not on the next draft.
    return redirect(f"{yaml_link(actor, slug, step)}?draft=" if file else link(actor, "agents"))


def _posted_text(request: HttpRequest) -> str:
    return clean_text(request.POST.get("text", ""))


def _keep_typed(request: HttpRequest, actor: Actor, file: File) -> str:
    text = _posted_text(request)
    if text == file.text:
        discard_draft(actor, tab=workbench.posted_tab(request, file.subject))
    else:
        _keep(request, actor, file.subject, yaml_path(file.agent.slug, file.step))
    return text


def _keep_stray(request: HttpRequest, actor: Actor, slug: str, step: str) -> Draft:
    return _keep(request, actor, _stray_subject(request), yaml_path(slug[:64], step[:64]))


def _stray_subject(request: HttpRequest) -> str:
    """Reads which file a tab shows, when its address no longer leads there."""
    subject = workbench.posted_subject(request)
    if not subject.startswith(YAML):
        raise NotFound("There is no such agent or step.")
    return subject


def _keep(request: HttpRequest, actor: Actor, subject: str, name: str) -> Draft:
    return keep_draft(
        actor,
        tab=workbench.posted_tab(request, subject),
        subject=subject,
        name=name,
        files={"text": _posted_text(request)},
        base_revision=workbench.posted_revision(request),
    )


def _saved_context(actor: Actor, file: File) -> dict[str, Any]:
    return {"agent": file.agent, "file": file, "url": yaml_link(actor, file.agent.slug, file.step)}


def _checked_context(request: HttpRequest, file: File, text: str) -> dict[str, Any]:
    definitions = {each.definition.name: each.definition for each in read_functions_yaml(text, file=FILE)[0]}
    chosen = definitions.get(request.POST.get("function", "")) or next(iter(definitions.values()), None)
    return {
        **workbench.problem_context(file.problems(text)),
        "names": list(definitions),
        "chosen": chosen,
        "inputs": chosen and argument_inputs(chosen.parameters),
    }


def _routes(start: str, prefix: str) -> list[URLPattern]:
    verbs: dict[str, Any] = {"check": check, "save": save, "add": add, "run": run, "discard": discard}
    return [
        path(f"{start}/{FILE}/", editor, name=f"{prefix}yaml_editor"),
        *(path(f"{start}/{FILE}/{verb}/", view, name=f"{verb}_{prefix}yaml") for verb, view in verbs.items()),
    ]


routes = [*_routes("<slug:slug>", ""), *_routes("<slug:slug>/steps/<slug:step>", "step_")]
