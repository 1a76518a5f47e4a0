"""Creating, cloning, renaming and deleting a function."""

from collections.abc import Callable

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from console.links import link
from console.pages.forms import form_page, posted, refusals_on
from functions_app.actions import functions
from functions_app.actions.actors import Actor
from functions_app.actions.drafts import discard_draft, function_subject
from functions_app.catalogue import agents_using
from functions_app.impact import impacts_of
from functions_app.models import Function, Role
from functions_app.overrides import override_of, overrides_of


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
        intro=f"Agents that use it will call it by the new name.{_fate_of_copies(function)}",
        agents=agents_using(function),
    )


def _fate_of_copies(function: Function) -> str:
    if not (function.is_global and (copies := overrides_of([function]))):
        return ""
    services = ", ".join(str(each.copy.service) for each in copies)
    return f" Customised copies stay as they are, and no longer follow it: those of {services}."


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
    override = override_of(function)
    is_copy = override is not None
    if request.method == "POST":
        functions.delete_function(actor, name=name)
        discard_draft(actor, subject=function_subject(name))
        messages.success(request, f"{name} is the global function again." if is_copy else f"Deleted {name}.")
        return redirect(link(actor, "functions"))
    fate = "go back to the global function" if is_copy else "will lose it"
    return form_page(
        request,
        None,
        title=f"Delete your copy of {name}?" if is_copy else f"Delete {name}?",
        intro=f"Agents that use it {fate}.{_fate_of_copies(function)} "
        "You can bring it back from the deleted functions.",
        impacts=impacts_of(actor.scope, [override.original.pair] if override else []),
        agents=agents_using(function),
        submit="Delete",
        danger=True,
        cancel=link(actor, "functions"),
    )


# No name starts with "-".
routes = [
    path("-/new/", new, name="new_function"),
    path("<slug:name>/clone/", clone, name="clone_function"),
    path("<slug:name>/rename/", rename, name="rename_function"),
    path("<slug:name>/delete/", delete, name="delete_function"),
]
