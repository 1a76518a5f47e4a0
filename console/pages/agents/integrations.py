"""The Integrations tab: an agent's connections and its transfers."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST

from console.links import link
from console.pages.agents.integrations_forms import ConnectionForm, TransferForm
from console.pages.agents.overview import agent_context
from console.pages.forms import form_page, refusals_on
from functions_app.actions import connections
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent, save_agent
from functions_app.actions.errors import Conflict, Invalid, NotFound
from functions_app.formats.service.transfer import read_transfer
from functions_app.integrations import PROVIDERS, Account, Field, Provider, sms_sender
from functions_app.models import Agent, Role
from functions_app.queries.connections import accounts_of


def integrations(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    agent = get_agent(actor, slug)
    form = TransferForm(request, agent)
    if form.is_valid():
        with refusals_on(form):
            _save_transfer(actor, agent, form)
            messages.success(request, "Saved the transfer settings.")
            return redirect(link(actor, "integrations", slug))
    is_open = False
    if agent.transfer:
        is_open = read_transfer(agent.transfer).is_open(timezone.now(), agent.time_zone)
    context = {"form": form, "sections": _sections(agent), "is_open": is_open, **agent_context(agent)}
    return render(request, "agents/integrations.html", context)


def _save_transfer(actor: Actor, agent: Agent, form: TransferForm) -> None:
    try:
        save_agent(
            actor, slug=agent.slug, transfer=form.transfer, base_revision=form.cleaned_data["base_revision"]
        )
    except Conflict as conflict:
        # The form comes back on the newest revision, so that saving again goes through.
        form.data = {**dict(form.data.items()), "base_revision": agent.revision}
        raise Conflict(f"{conflict} Save again to use these transfer settings anyway.") from None


def _sections(agent: Agent) -> list[dict[str, Any]]:
    accounts = accounts_of(agent)
    return [
        {
            "provider": provider,
            "rows": [_row(provider, account) for account in accounts if account.provider == provider.id],
            "has_room": not (provider.send_sms and sms_sender(accounts)),
        }
        for provider in PROVIDERS.values()
    ]


def _row(provider: Provider, account: Account) -> dict[str, Any]:
    """Gives what the page shows of an account, so that no template can reach its credentials."""
    facts = [(field.label, _shown(field, account)) for field in provider.fields if field.kind != "secret"]
    return {
        "id": account.id,
        "name": account.settings.get("account") or f"{provider.label} account",
        "connected": account.connected,
        "unreadable": account.connected and account.credentials is None,
        "facts": [(label, text) for label, text in facts if text],
        "unchosen": [field.label for field in _unchosen(provider, account)],
    }


def _shown(field: Field, account: Account) -> str:
    value = account.settings.get(field.name)
    if field.kind == "choices":
        chosen_ids = value or ()
        return "; ".join(
            choice.label for choice in field.choices(account.settings) if choice.id in chosen_ids
        )
    if field.kind == "flag":
        return "Yes" if value else "No"
    return value or ""


def _unchosen(provider: Provider, account: Account) -> list[Field]:
    """Gives the fields that offer choices of which none is ticked yet."""
    with_choices = [field for field in provider.fields if field.kind == "choices"]
    return [field for field in with_choices if not account.settings.get(field.name)]


def add(request: HttpRequest, actor: Actor, slug: str, provider: str) -> HttpResponse:
    if provider not in PROVIDERS:
        raise NotFound("There is no such provider.")
    return _connection_page(request, actor, slug, PROVIDERS[provider], None)


def change(request: HttpRequest, actor: Actor, slug: str, id: str) -> HttpResponse:
    account = connections.get_connection(actor, agent=slug, id=id)
    return _connection_page(request, actor, slug, PROVIDERS[account.provider], account)


def _connection_page(
    request: HttpRequest, actor: Actor, slug: str, provider: Provider, account: Account | None
) -> HttpResponse:
    actor.require(Role.ADMIN)
    agent = get_agent(actor, slug)
    back = link(actor, "integrations", slug)
    form = ConnectionForm(request, provider, account)
    if form.is_valid():
        with refusals_on(form):
            id = account.id if account else None
            saved = connections.save_connection(
                actor, agent=slug, provider=provider.id, values=form.cleaned_data, id=id
            )
            unchosen = _unchosen(provider, saved)
            if account is None and unchosen:
                messages.success(request, f"Connected. Now choose the {unchosen[0].label.lower()}.")
                return redirect(link(actor, "connection", slug, saved.id))
            messages.success(request, f"Saved the {provider.label} connection.")
            return redirect(back)
    if account:
        title = f"{provider.label} for {agent.label}"
        submit = "Verify and save"
    else:
        title = f"Connect {agent.label} to {provider.label}"
        submit = "Verify and connect"
    return form_page(request, form, title=title, intro=provider.summary, submit=submit, cancel=back)


@require_POST
def verify(request: HttpRequest, actor: Actor, slug: str, id: str) -> HttpResponse:
    try:
        account = connections.save_connection(actor, agent=slug, id=id, values={})
        messages.success(request, f"The {PROVIDERS[account.provider].label} connection is up to date.")
    except (Invalid, Conflict) as refusal:
        messages.error(request, str(refusal))
    return redirect(link(actor, "integrations", slug))


def disconnect(request: HttpRequest, actor: Actor, slug: str, id: str) -> HttpResponse:
    actor.require(Role.ADMIN)
    account = connections.get_connection(actor, agent=slug, id=id)
    label = PROVIDERS[account.provider].label
    back = link(actor, "integrations", slug)
    if request.method == "POST":
        connections.disconnect(actor, agent=slug, id=id)
        messages.success(request, f"Disconnected {label}.")
        return redirect(back)
    intro = "Its credentials are erased, and functions that use it stop working until you reconnect it."
    return form_page(
        request,
        None,
        title=f"Disconnect {label}?",
        intro=intro,
        submit="Disconnect",
        danger=True,
        cancel=back,
    )


routes = [
    path("<slug:slug>/integrations/", integrations, name="integrations"),
    path("<slug:slug>/integrations/new/<slug:provider>/", add, name="new_connection"),
    path("<slug:slug>/integrations/<slug:id>/", change, name="connection"),
    path("<slug:slug>/integrations/<slug:id>/verify/", verify, name="verify_connection"),
    path("<slug:slug>/integrations/<slug:id>/disconnect/", disconnect, name="disconnect"),
]
