"""Locking a secret to hosts."""

from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from console.links import link
from console.pages.agents.variables import held_by
from console.pages.erasing import asking_before_erasing
from console.pages.forms import SecretInput, form_page, posted, refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.actions.errors import NotFound
from functions_app.actions.variables import VariableChange, change_variables
from functions_app.models import Role, Variable
from functions_app.queries.variables import suggested_hosts


class LockForm(forms.Form):
    hosts = forms.CharField(
        required=False, widget=forms.Textarea({"rows": 3, "class": "code", "spellcheck": "false"})
    )
    place = forms.CharField(
        required=False,
        widget=forms.TextInput({"class": "code", "placeholder": "Authorization", "spellcheck": "false"}),
        help_text="Blank for the Authorization header and auth=. Else one header or query parameter, "
        "such as X-Api-Key, or hmac for a signing key.",
    )
    value = forms.CharField(
        required=False,
        widget=SecretInput(),
        help_text="Blank keeps it, unless you widen or lift a lock: that clears the value.",
    )

    def __init__(self, request: HttpRequest, variable: Variable) -> None:
        suggested = suggested_hosts(variable)
        hosts = variable.hosts if variable.lock else suggested
        super().__init__(posted(request), initial={"hosts": "\n".join(hosts), "place": variable.place})
        help_text = "One name or name:port on each line."
        if suggested:
            help_text += f" Its functions name {', '.join(suggested)}."
        if variable.lock:
            help_text += " Empty both fields to lift the lock."
        self.fields["hosts"].help_text = help_text

    def change_to(self, variable: Variable) -> VariableChange:
        return VariableChange(
            variable.name,
            value=self.cleaned_data["value"] or None,
            hosts=self.cleaned_data["hosts"].replace(",", " ").split(),
            place=self.cleaned_data["place"],
        )


def lock(request: HttpRequest, actor: Actor, slug: str, id: int) -> HttpResponse:
    actor.require(Role.ADMIN)
    agent = get_agent(actor, slug)
    back = link(actor, "variables", slug)
    variable = agent.variables.filter(pk=id, is_secret=True).first()
    if variable is None:
        raise NotFound("There is no such secret.")
    form = LockForm(request, variable)
    if form.is_valid():
        with refusals_on(form):
            with asking_before_erasing(request, actor, partial(held_by, agent)):
                change_variables(actor, agent=agent, changes=[form.change_to(variable)])
            messages.success(request, _outcome(variable, agent.variables.get(pk=id)))
            return redirect(back)
    intro = (
        "Functions then get a placeholder. The real value goes in only as a request leaves for one of "
        "these hosts over HTTPS, so no edit to the code can reveal it."
    )
    return form_page(
        request, form, title=f"Lock {variable.name} to hosts", intro=intro, submit="Save lock", cancel=back
    )


def _outcome(before: Variable, after: Variable) -> str:
    state = "locked" if after.lock else "not locked"
    message = f"{after.name} is {state}."
    if before.is_set and not after.is_set:
        message += " Its value was cleared: enter it again."
    return message


routes = [path("<slug:slug>/variables/<int:id>/lock/", lock, name="lock_variable")]
