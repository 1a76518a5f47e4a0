"""Creating, cloning, renaming and deleting a function, a library or a prompt."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import path

from console.links import link
from console.pages.forms import form_page, goes_past_importers, posted, refusals_on
from console.pages.functions.importers import direct_importers_of
from console.pages.variables.needed import save_and_tell
from functions_app.actions import functions
from functions_app.actions.actors import Actor
from functions_app.actions.deleting import delete_function
from functions_app.actions.edits import clone_with_draft, usual_edit
from functions_app.actions.errors import Conflict
from functions_app.actions.renaming import rename_function
from functions_app.formats.function.kinds import FUNCTION, LIBRARY, PROMPT, Kind, kind_of, shown_name
from functions_app.formats.prompts.includes import include_of
from functions_app.models import Function, Role
from functions_app.queries.catalogue import agents_using, hidden_global
from functions_app.queries.dependants import Dependant
from functions_app.queries.impact import impacts_of
from functions_app.queries.includers import includers_of
from functions_app.queries.overrides import override_given_global, override_of, overrides_of

HINTS = {
    FUNCTION: {
        "name": "What the model calls it, such as track_parcel: letters, digits, _ and -.",
        "description": "The model reads this to decide when to call the function.",
    },
    LIBRARY: {
        "name": "Letters, digits and _. Code imports the one named crm as lib.crm.",
        "description": "One line for the Functions screen. It becomes the file's docstring.",
    },
    PROMPT: {
        "name": "Letters, digits, spaces, - and _. A prompt includes the one named Tone as {{prompt:Tone}}."
    },
}
NO_DELETING = "A library cannot be deleted while anything imports it. Remove those imports first."
NO_RENAMING = (
    "A library cannot be renamed while anything imports it. "
    "Clone it under the new name, change those imports, and then delete this one."
)


class NameForm(forms.Form):
    """Asks for a name. It shows one without its kind's prefix, takes one either way, and gives it with."""

    name = forms.CharField(
        max_length=64,
        widget=forms.TextInput({"autofocus": True, "class": "code", "spellcheck": "false"}),
    )

    def __init__(self, data: QueryDict | None, kind: Kind, suggestion: str) -> None:
        super().__init__(data, initial={"name": kind.bare(suggestion)})
        self.kind = kind
        self.fields["name"].help_text = HINTS[kind]["name"]
        if kind is PROMPT:
            del self.fields["name"].widget.attrs["class"]

    def clean_name(self) -> str:
        bare_name = self.kind.bare(self.cleaned_data["name"])
        return self.kind.qualified(self.kind.tidy(bare_name))


class NewForm(NameForm):
    description = forms.CharField(widget=forms.Textarea({"rows": 3}))

    def __init__(self, data: QueryDict | None, kind: Kind, suggestion: str) -> None:
        super().__init__(data, kind, suggestion)
        self.fields["description"].help_text = HINTS[kind]["description"]
        self.fields["description"].required = kind is FUNCTION


class CloneDraftForm(NameForm):
    text = forms.ChoiceField(
        label="You have unsaved changes. Which text should the clone start with?",
        choices=[("draft", "With my unsaved changes, as a draft to save there"), ("saved", "The saved text")],
        initial="draft",
        help_text="Either way, the original keeps your draft.",
        error_messages={"required": "Choose one of the two."},
        widget=forms.RadioSelect({"class": "choices"}),
    )


def name_beside(name: str, word: str) -> str:
    """Suggests a name for something that was made from the one of this name."""
    if kind_of(name) is PROMPT:
        return f"{name[:57].rstrip()} {word}"
    return f"{name[: 63 - len(word)]}_{word}"


def new(request: HttpRequest, actor: Actor, kind: Kind = FUNCTION) -> HttpResponse:
    actor.require(Role.EDITOR)
    form_class = NewForm if "description" in HINTS[kind] else NameForm
    form = form_class(posted(request), kind, request.GET.get("name", ""))
    if form.is_valid():
        with refusals_on(form):
            name = form.cleaned_data["name"]
            description = form.cleaned_data.get("description", "")
            function = functions.create_function(actor, name=name, description=description, kind=kind)
            return redirect(link(actor, "editor", function.name))
    title = f"New {kind.noun}" if actor.scope else f"New global {kind.noun}"
    return form_page(
        request, form, title=title, submit=f"Create {kind.noun}", cancel=link(actor, kind.section)
    )


def clone(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    actor.require(Role.EDITOR)
    function = functions.get_function(actor, name)
    edit = usual_edit(actor, function)
    form_class = CloneDraftForm if edit.draft else NameForm
    form = form_class(posted(request), function.kind, name_beside(function.name, "copy"))
    if form.is_valid():
        with refusals_on(form):
            _require_as_shown(request, function)
            new_name = form.cleaned_data["name"]
            if form.cleaned_data.get("text") == "draft":
                made = clone_with_draft(actor, name=name, new_name=new_name, edit=edit)
            else:
                made = functions.clone_function(actor, name=name, new_name=new_name)
            return redirect(link(actor, "editor", made.name))
    intro = f"The clone is a {function.kind.noun} of its own: changing one never changes the other."
    return _name_page(request, actor, function, form, verb="Clone", intro=intro)


def rename(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    actor.require(Role.EDITOR)
    function = functions.get_own_function(actor, name)
    if function.trial:
        return to_its_trial(request, actor, function)
    form = NameForm(posted(request), function.kind, name)
    if form.is_valid():
        with refusals_on(form):
            _require_as_shown(request, function)
            new_name = form.cleaned_data["name"]
            ignore = goes_past_importers(request)
            renamed = rename_function(actor, name=name, new_name=new_name, ignore_failed_tests=ignore)
            if override_of(renamed) and not override_of(function):
                noun = renamed.kind.noun
                messages.success(
                    request, f"{shown_name(renamed.name)} is your copy of the global {noun} again."
                )
            return redirect(link(actor, "editor", renamed.name))
    if importers := direct_importers_of(actor, function):
        return _in_use_page(request, actor, function, importers, NO_RENAMING)
    intro = _rename_intro(function)
    return _name_page(
        request, actor, function, form, verb="Rename", intro=intro, **_users_of(actor, function)
    )


def to_its_trial(request: HttpRequest, actor: Actor, function: Function) -> HttpResponse:
    """Leads to where a global's trial can be ended, from a page that must wait for that."""
    messages.error(request, f"{shown_name(function.name)} is on trial. Release or withdraw the trial first.")
    return redirect(link(actor, "global_page", function.name))


def _users_of(actor: Actor, function: Function) -> dict[str, object]:
    """Gives the agents that call it, or what includes it, for a page that asks first."""
    if function.kind is PROMPT:
        return {"includers": includers_of(actor.scope, function.name)}
    return {"agents": agents_using(function)}


def _rename_intro(function: Function) -> str:
    intro = "Agents that use it will call it by the new name."
    if function.kind is LIBRARY:
        intro = "Nothing imports it, so no code has to change."
    if function.kind is PROMPT:
        intro = f"Includes do not follow it. {_fate_of_includes(function, hidden_global(function))}"
    intro += _fate_of_copies(function)
    if override_of(function):
        intro += f" It stops following the global {function.kind.noun} until you rename it back."
    return intro


def delete(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    actor.require(Role.EDITOR)
    function = functions.get_own_function(actor, name)
    successor = hidden_global(function)
    is_copy = override_given_global(function, successor) is not None
    impacts = {}
    if successor:
        impacts = impacts_of(actor.scope, [successor.pair])
    form = forms.Form(posted(request))
    if form.is_valid():
        with refusals_on(form):
            _require_as_shown(request, function)
            save_and_tell(request, actor, impacts.values())
            delete_function(actor, name=name, ignore_failed_tests=goes_past_importers(request))
            messages.success(request, _deleted_news(function, is_copy=is_copy))
            return redirect(link(actor, function.kind.section))
    importers = direct_importers_of(actor, function)
    if importers and successor is None:
        return _in_use_page(request, actor, function, importers, NO_DELETING)
    subject = shown_name(function.name)
    if is_copy:
        subject = f"your copy of {subject}"
    return form_page(
        request,
        form,
        title=f"Delete {subject}?",
        intro=f"{_fate_of_users(function, successor, is_copy=is_copy)}{_fate_of_copies(function)}"
        f"{_fate_of_trial(function)} You can bring it back from the {function.kind.section.title()} screen.",
        impacts=impacts,
        **_users_of(actor, function),
        importers=importers,
        seen=function.pk,
        submit="Delete",
        danger=True,
        cancel=link(actor, function.kind.section),
    )


def _in_use_page(
    request: HttpRequest, actor: Actor, library: Function, importers: list[Dependant], intro: str
) -> HttpResponse:
    return form_page(
        request,
        None,
        title=f"{library.name} is in use",
        intro=intro,
        importers=importers,
        submit="",
        cancel=link(actor, "editor", library.name),
    )


def _name_page(
    request: HttpRequest, actor: Actor, function: Function, form: NameForm, *, verb: str, **more: object
) -> HttpResponse:
    """Asks for a new name, to clone or rename the function."""
    title = f"{verb} {shown_name(function.name)}"
    cancel = link(actor, "editor", function.name)
    return form_page(request, form, title=title, submit=verb, cancel=cancel, seen=function.pk, **more)


def _require_as_shown(request: HttpRequest, function: Function) -> None:
    """Refuses a form that was shown for another function.

    The address holds only a name, which may have passed to another function while the page was open.
    """
    if request.POST.get("seen", str(function.pk)) != str(function.pk):
        noun = function.kind.noun
        name = shown_name(function.name)
        raise Conflict(f"{name} is another {noun} than when you opened this page. Look at it first.")


def _deleted_news(function: Function, *, is_copy: bool) -> str:
    name = shown_name(function.name)
    if is_copy:
        return f"{name} is the global {function.kind.noun} again."
    return f"Deleted {name}."


def _fate_of_users(function: Function, successor: Function | None, *, is_copy: bool) -> str:
    if function.kind is LIBRARY:
        return _fate_of_importers(successor, is_copy=is_copy)
    if function.kind is PROMPT:
        return _fate_of_includes(function, successor)
    return _fate_of_agents(successor, is_copy=is_copy)


def _fate_of_includes(prompt: Function, successor: Function | None) -> str:
    if successor:
        return "Whatever includes it will get the global prompt of that name."
    return f"Whatever includes it will give the model {include_of(prompt.bare_name)} in place of its text."


def _fate_of_importers(successor: Function | None, *, is_copy: bool) -> str:
    if is_copy:
        return "Whatever imports it goes back to the global library."
    if successor:
        return "Whatever imports it will get the global library of the same name, which is another library."
    return "Nothing imports it."


def _fate_of_agents(successor: Function | None, *, is_copy: bool) -> str:
    if is_copy:
        return "Agents that use it go back to the global function."
    if successor:
        return "Agents that use it will call the global function of the same name, which is another function."
    return "Agents that use it will lose it."


def _fate_of_trial(function: Function) -> str:
    if function.trial is None:
        return ""
    return " Its trial is withdrawn."


def _fate_of_copies(function: Function) -> str:
    if not function.is_global:
        return ""
    overrides = overrides_of([function])
    if not overrides:
        return ""
    services = ", ".join(override.copy.service.label for override in overrides if override.copy.service)
    return f" Customised copies stay as they are, and no longer follow it: those of {services}."


# No function's name starts with "-", so "-/" can never be taken for one.
routes = [
    path("-/new/", new, name="new_function"),
    path("-/new-library/", new, {"kind": LIBRARY}, name="new_library"),
    path("<any_kind:name>/clone/", clone, name="clone_function"),
    path("<any_kind:name>/rename/", rename, name="rename_function"),
    path("<any_kind:name>/delete/", delete, name="delete_function"),
]
