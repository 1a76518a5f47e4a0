"""The functions.yaml of an agent or a step: checked as it is typed, saved and run."""

from dataclasses import replace
from typing import Any

from asgiref.sync import sync_to_async
from django.contrib import messages
from django.db import connections
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from console.links import link, yaml_link
from console.pages import workbench
from console.pages.agents.overview import agent_context
from console.pages.agents.yaml_entry_form import entry_choices, posted_entry
from console.pages.agents.yaml_file import (
    FILE,
    File,
    find_file,
    get_file,
    is_untouched,
    keep_stray,
    keep_typed,
    opened_file,
    posted_text,
    stray_draft_at,
    stray_subject,
    unsaved_files,
)
from console.pages.diffs import compare
from console.pages.functions.drafts import draft_link
from console.pages.run_form import argument_inputs
from console.pages.runs.blanked import blanked_in
from console.pages.variables.needed import save_typed_values
from functions_app.actions.actors import Actor
from functions_app.actions.agents import save_yaml
from functions_app.actions.drafts import discard_draft, yaml_drafts
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.rehearsals import rehearse_yaml_function
from functions_app.database import in_database
from functions_app.formats.functions_yaml.reading import read_functions_yaml
from functions_app.formats.yaml.entries import append_entry
from functions_app.models import Agent
from functions_app.queries.impact import yaml_impact
from functions_app.queries.readers import yaml_readers
from functions_app.queries.variables import variable_states

CHECK_PANELS = {
    **workbench.PROBLEM_PANELS,
    "run-function": "agents/yaml_run.html#function",
    "run-arguments": "agents/yaml_run.html#arguments",
}
SAVE_PANELS = {**CHECK_PANELS, "heading": "agents/yaml.html#heading", "banner": "agents/yaml.html#banner"}


def editor(request: HttpRequest, actor: Actor, slug: str, step: str = "") -> HttpResponse:
    if stray := stray_draft_at(request, actor, slug, step):
        return redirect(draft_link(actor, stray))
    file = get_file(actor, slug, step)
    drafts = yaml_drafts(actor, file.subject, saved=file.text)
    draft = workbench.asked_draft(request, drafts)
    if draft:
        text = draft.files["text"]
        base_revision = draft.base_revision
    else:
        text = file.text
        base_revision = file.number
    context = {
        **agent_context(file.agent),
        **_saved_context(actor, file),
        **_checked_context(request, file, text),
    }
    context |= {
        "text": text,
        "draft": draft,
        "other_drafts": workbench.other_drafts(drafts, draft),
        "unsaved": unsaved_files(actor, file.agent),
        "is_behind": base_revision != file.number,
        "saved_revision": file.number,
        "base_revision": base_revision,
        "state": {
            **workbench.editor_state(context),
            "saved": {"text": file.text},
            "draft": workbench.tab_state(actor, file.subject, draft),
        },
        **entry_choices(actor, file.agent),
    }
    return render(request, "agents/yaml.html", context)


@require_POST
def check(request: HttpRequest, actor: Actor, slug: str, step: str = "") -> HttpResponse:
    """Keeps the posted text as its tab's draft, and answers with its problems."""
    file = opened_file(request, actor, slug, step)
    if file is None:
        keep_stray(request, actor, slug, step)
        return workbench.panels_response(request, {}, {})
    text = keep_typed(request, actor, file)
    context = _checked_context(request, file, text)
    return workbench.panels_response(request, CHECK_PANELS, context)


@require_POST
def save(request: HttpRequest, actor: Actor, slug: str, step: str = "") -> HttpResponse:
    file = opened_file(request, actor, slug, step)
    if file is None:
        stray = keep_stray(request, actor, slug, step)
        message = "The agent or step that this file belongs to was deleted since you opened it."
        return workbench.conflict_response(request, message, draft_url=draft_link(actor, stray))
    text = keep_typed(request, actor, file)
    note = request.POST.get("note", "")
    context = _checked_context(request, file, text)
    base_revision = workbench.replaced_revision(request)
    read_before = _variables_read(file)
    impact = yaml_impact(file.agent, before=file.text, after=text)
    # There is no use in asking about a save that would then be refused as stale.
    is_fresh = base_revision in (None, file.number)
    if impact and is_fresh and "impact" not in workbench.confirmed(request):
        return workbench.ask(request, "impact", impact=impact)
    try:
        context["news"] = save_typed_values(request, actor, [impact])
        head = save_yaml(
            actor, agent=file.agent, step=step, text=text, note=note, base_revision=base_revision
        )
    except Conflict as conflict:
        newer = get_file(actor, slug, step)
        diffs = [compare(FILE, newer.text, text)]
        return workbench.conflict_response(
            request, str(conflict), latest=newer.head, diffs=diffs, has_no_draft=is_untouched(request, file)
        )
    except Invalid as refusal:
        return workbench.panels_response(
            request, CHECK_PANELS, context, show="problems", refusal=f"Not saved. {refusal}"
        )
    discard_draft(actor, tab=workbench.posted_tab(request, file.subject))
    saved = replace(get_file(actor, slug, step), head=head)
    to_fill_in = _empty_variables(saved.agent, among=_variables_read(saved) - read_before)
    if to_fill_in:
        # The page goes on to Variables by itself. After a redirect that the user declines, as for a form
        # that is half filled in, it would not know of its own save.
        messages.success(request, f"Saved {head} of {FILE}. Now fill in {', '.join(to_fill_in)}.")
        context["to_fill_in"] = to_fill_in
    return _saved_response(request, actor, context, before=file, saved=saved)


def _variables_read(file: File) -> set[str]:
    """Names the variables that the saved file reads."""
    readers = [reader for reader in yaml_readers(file.agent) if reader.step == file.step]
    return {use.name for reader in readers for use in reader.uses}


def _empty_variables(agent: Agent, *, among: set[str]) -> list[str]:
    """Names those of the variables that have no value, neither the agent's own nor an inherited one."""
    if not among:
        return []
    filled = {state.variable.name for state in variable_states(agent) if state.effective.is_set}
    return sorted(among - filled)


def _saved_response(
    request: HttpRequest, actor: Actor, checked_context: dict[str, Any], *, before: File, saved: File
) -> HttpResponse:
    if saved == before:
        toast = "No changes to save."
    else:
        toast = f"Saved {saved.head}. {checked_context['news']}".rstrip()
    context = checked_context | _saved_context(actor, saved)
    context["other_drafts"] = workbench.other_drafts(yaml_drafts(actor, saved.subject, saved=saved.text))
    return workbench.panels_response(
        request, SAVE_PANELS, context, revision=saved.number, subject=saved.subject, toast=toast
    )


@require_POST
def add(request: HttpRequest, actor: Actor, slug: str, step: str = "") -> HttpResponse:
    """Appends an entry to the posted text, unless the entry would have an error. Nothing is saved."""
    file = get_file(actor, slug, step)
    text = posted_text(request)
    entry = posted_entry(request)
    longer = append_entry(text, entry)
    known = {problem.message for problem in file.problems(text)}
    new_problems = [problem for problem in file.problems(longer) if problem.message not in known]
    errors = [problem for problem in new_problems if problem.severity == "error"]
    if errors:
        return workbench.panels_response(request, {}, {}, refusal=errors[0].message)
    show = "problems" if new_problems else ""
    toast = f"Added {entry['name']}. Save to keep it."
    return workbench.panels_response(request, {}, {}, files={"text": longer}, toast=toast, show=show)


@require_POST
async def run(request: HttpRequest, actor: Actor, slug: str, step: str = "") -> HttpResponse:
    # This request's thread opened a connection to sign the user in; the call may wait for long.
    await sync_to_async(connections.close_all)()
    try:
        result = await rehearse_yaml_function(
            actor,
            agent=slug,
            step=step,
            text=posted_text(request),
            name=request.POST.get("function", ""),
            arguments=request.POST.get("arguments"),
            caller=request.POST.get("caller", "").strip(),
            send_texts="send_texts" in request.POST,
        )
    except Invalid as refusal:
        return workbench.panels_response(request, {}, {}, show="problems", refusal=f"Not run. {refusal}")
    blanked = await in_database(blanked_in, result.reply, actor, slug)
    context = {"result": result, "slug": slug, "blanked": blanked}
    return workbench.panels_response(request, {"result": "agents/yaml_result.html"}, context, show="result")


@require_POST
def discard(request: HttpRequest, actor: Actor, slug: str, step: str = "") -> HttpResponse:
    file = find_file(actor, slug, step)
    if file is None:
        discard_draft(actor, tab=workbench.posted_tab(request, stray_subject(request)))
        return redirect(link(actor, "agents"))
    discard_draft(actor, tab=workbench.posted_tab(request, file.subject))
    # An empty `draft` opens the editor on the saved text, and not on the next draft.
    return redirect(f"{yaml_link(actor, slug, step)}?draft=")


def _saved_context(actor: Actor, file: File) -> dict[str, Any]:
    return {"agent": file.agent, "file": file, "url": yaml_link(actor, file.agent.slug, file.step)}


def _checked_context(request: HttpRequest, file: File, text: str) -> dict[str, Any]:
    functions, _ = read_functions_yaml(text, file=FILE)
    definitions = {function.definition.name: function.definition for function in functions}
    first = next(iter(definitions.values()), None)
    chosen = definitions.get(request.POST.get("function", ""), first)
    inputs = argument_inputs(chosen.parameters) if chosen else None
    return {
        **workbench.problem_context(file.problems(text)),
        "names": list(definitions),
        "chosen": chosen,
        "inputs": inputs,
    }


def _routes(start: str, prefix: str) -> list[URLPattern]:
    verbs: dict[str, Any] = {"check": check, "save": save, "add": add, "run": run, "discard": discard}
    return [
        path(f"{start}/{FILE}/", editor, name=f"{prefix}yaml_editor"),
        *(path(f"{start}/{FILE}/{verb}/", view, name=f"{verb}_{prefix}yaml") for verb, view in verbs.items()),
    ]


routes = [*_routes("<slug:slug>", ""), *_routes("<slug:slug>/steps/<slug:step>", "step_")]
