"""Functions: the two lists, and what can be done to a whole function."""

import io
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from console.links import link
from console.pages.forms import FilesField, form_page, posted, refusals_on
from functions_app.actions import functions
from functions_app.actions.actors import Actor
from functions_app.actions.drafts import discard_draft, draft_subjects, function_subject
from functions_app.actions.errors import Invalid
from functions_app.catalogue import agents_using, origin_of, visible_functions
from functions_app.formats.pair import SUFFIXES, Pair
from functions_app.formats.text import decode_file
from functions_app.models import Agent, Attachment, Function, Role


@dataclass(frozen=True)
class Row:
    function: Function
    agents: list[Agent]
    # True for both a customised copy and its global.
    customised: bool
    global_has_changed: bool
    has_draft: bool


class NameForm(forms.Form):
    name = forms.CharField(
        max_length=64,
        help_text="What the model calls it, such as track_parcel: letters, digits, _ and -.",
        widget=forms.TextInput({"autofocus": True, "class": "code", "spellcheck": "false"}),
    )


class NewFunctionForm(NameForm):
    description = forms.CharField(
        help_text="The model reads this to decide when to call the function.",
        widget=forms.Textarea({"rows": 3}),
    )


class UploadForm(forms.Form):
    uploads = FilesField(accept=".py,.function", help_text="Choose both files of each function.")


def function_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    rows = [row for row in _rows(actor) if _matches(row.function, query)]
    context = {
        "query": query,
        "own": [row for row in rows if not row.function.is_global],
        "globals": [row for row in rows if row.function.is_global],
    }
    return render(request, "functions/list.html", context)


def _rows(actor: Actor) -> list[Row]:
    visible = list(visible_functions(actor.scope).defer("head__code", "head__definition"))
    winners = {function.key: function for function in visible}
    replaced = {function.key: function for function in visible if winners[function.key] is not function}
    users = defaultdict(list)
    for attachment in Attachment.objects.filter(agent__service=actor.scope).select_related("agent"):
        users[winners.get(attachment.key)].append(attachment.agent)
    drafts = draft_subjects(actor)
    return [
        Row(
            function,
            users[function],
            customised=function.key in replaced,
            global_has_changed=function.key in replaced
            and function.based_on_id not in (None, replaced[function.key].head_id),
            has_draft=winners[function.key] is function and function_subject(function.name) in drafts,
        )
        for function in visible
    ]


def _matches(function: Function, query: str) -> bool:
    text = f"{function.name} {function.current.description}".casefold()
    return all(word in text for word in query.casefold().split())


def new(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.EDITOR)
    form = NewFunctionForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            return redirect(link(actor, "editor", functions.create_function(actor, **form.cleaned_data).name))
    title = "New function" if actor.scope else "New global function"
    return form_page(request, form, title=title, submit="Create function", cancel=link(actor, "functions"))


def clone(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    return _ask_for_name(
        request,
        actor,
        functions.get_function(actor, name),
        act=lambda new_name: functions.clone_function(actor, name=name, new_name=new_name),
        verb="Clone",
        suggestion=f"{name[:59]}_copy",
        intro="The clone is a function of its own: changing one never changes the other.",
    )


def rename(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    function = functions.get_own_function(actor, name)
    return _ask_for_name(
        request,
        actor,
        function,
        act=lambda new_name: functions.rename_function(actor, name=name, new_name=new_name),
        verb="Rename",
        suggestion=name,
        intro="Agents that use it will call it by the new name.",
        agents=agents_using(function),
    )


def _ask_for_name(
    request: HttpRequest,
    actor: Actor,
    function: Function,
    *,
    act: Callable[[str], Function],
    verb: str,
    suggestion: str,
    **more: object,
) -> HttpResponse:
    actor.require(Role.EDITOR)
    form = NameForm(posted(request), initial={"name": suggestion})
    if form.is_valid():
        with refusals_on(form):
            return redirect(link(actor, "editor", act(form.cleaned_data["name"]).name))
    cancel = link(actor, "editor", function.name)
    return form_page(request, form, title=f"{verb} {function.name}", submit=verb, cancel=cancel, **more)


def delete(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    actor.require(Role.EDITOR)
    function = functions.get_own_function(actor, name)
    is_copy = origin_of(function) == "override"
    if request.method == "POST":
        functions.delete_function(actor, name=name)
        discard_draft(actor, subject=function_subject(name))
        messages.success(request, f"{name} is the global function again." if is_copy else f"Deleted {name}.")
        return redirect(link(actor, "functions"))
    return form_page(
        request,
        None,
        title=f"Delete your copy of {name}?" if is_copy else f"Delete {name}?",
        intro="Agents that use it go back to the global function."
        if is_copy
        else "Agents that use it will lose it.",
        agents=agents_using(function),
        submit="Delete",
        danger=True,
        cancel=link(actor, "functions"),
    )


def download(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    pair = functions.get_function(actor, name).pair
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(f"{pair.name}.py", pair.code)
        archive.writestr(f"{pair.name}.function", pair.definition)
    headers = {"Content-Disposition": f'attachment; filename="{pair.name}.zip"'}
    return HttpResponse(content.getvalue(), content_type="application/zip", headers=headers)


def upload(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.EDITOR)
    form = UploadForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_on(form):
            saved = functions.save_functions(
                actor, pairs=_pairs(form.cleaned_data["uploads"]), note="Uploaded"
            )
            messages.success(request, f"Uploaded {', '.join(function.name for function in saved)}.")
            return redirect(link(actor, "functions"))
    return form_page(
        request,
        form,
        title="Upload functions",
        intro="A function is NAME.py and NAME.function. A name that is already here gets a new revision.",
        submit="Upload",
        cancel=link(actor, "functions"),
    )


def _pairs(files: "list[UploadedFile[bytes]]") -> list[Pair]:
    chosen = Counter(str(file.name) for file in files)
    if strays := ", ".join(name for name in chosen if not name.endswith(SUFFIXES)):
        raise Invalid(f"Choose only .py and .function files, not {strays}. Unpack a download first.")
    if repeated := ", ".join(name for name, count in chosen.items() if count > 1):
        raise Invalid(f"More than one file is named {repeated}. Choose one of them.")
    texts = {str(file.name): decode_file(file.read(), file=str(file.name)) for file in files}
    names = sorted({name.rpartition(".")[0] for name in texts})
    if missing := [name + end for name in names for end in SUFFIXES if name + end not in texts]:
        raise Invalid(f"A function is two files. Choose {', '.join(missing)} too.")
    return [Pair(name, texts[f"{name}.py"], texts[f"{name}.function"]) for name in names]


# No name starts with "-".
routes = [
    path("", function_list, name="functions"),
    path("-/new/", new, name="new_function"),
    path("-/upload/", upload, name="upload_functions"),
    path("<slug:name>/clone/", clone, name="clone_function"),
    path("<slug:name>/rename/", rename, name="rename_function"),
    path("<slug:name>/delete/", delete, name="delete_function"),
    path("<slug:name>/download/", download, name="download_function"),
]
