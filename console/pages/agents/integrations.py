"""The Integrations tab: an agent's connections and its transfers."""

from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST

from console.links import link
from console.pages.agents.integrations_forms import ConnectionForm, TransferForm, warnings_with
from console.pages.agents.overview import agent_context
from console.pages.forms import refusals_on
from functions_app.actions import connections
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent, save_agent
from functions_app.actions.errors import Conflict, Invalid, NotFound
from functions_app.formats.service.transfer import read_transfer
from functions_app.integrations import PROVIDERS, Account, Field, Provider, sms_sender
from functions_app.models import Agent, Role
from functions_app.queries.connections import rejections
from functions_app.queries.unconnected import Standing, broken_by_connecting, standings, unmet_by_function


def integrations(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    agent = get_agent(actor, slug)
    form = TransferForm(request, agent)
    if form.is_valid():
        with form.saving():
            base_revision = form.cleaned_data["base_revision"]
            save_agent(actor, slug=slug, transfer=form.transfer, base_revision=base_revision)
            messages.success(request, "Saved the transfer settings.")
            return redirect(link(actor, "integrations", slug))
    is_open = False
    if agent.transfer:
        is_open = read_transfer(agent.transfer).is_open(timezone.now(), agent.time_zone)
    context = {"form": form, "sections": _sections(agent), "unmet": _unmet(actor, agent), "is_open": is_open}
    return render(request, "agents/integrations.html", context | agent_context(agent))


def _unmet(actor: Actor, agent: Agent) -> list[dict[str, Any]]:
    """Groups the functions that lack a connection by their file and by what they lack."""
    names = defaultdict(list)
    for need in unmet_by_function(agent):
        names[need.step, need.sentence].append(need.function)
    return [
        {"functions": functions, "step": step, "sentence": sentence, "link": _yaml_link(actor, agent, step)}
        for (step, sentence), functions in names.items()
    ]


def _yaml_link(actor: Actor, agent: Agent, step: str) -> str:
    if step:
        return link(actor, "step_yaml_editor", agent.slug, step)
    return link(actor, "yaml_editor", agent.slug)


def _sections(agent: Agent) -> list[dict[str, Any]]:
    found = standings(agent)
    has_sender = sms_sender([standing.account for standing in found]) is not None
    return [
        {
            "provider": provider,
            "rows": [_row(provider, each) for each in found if each.account.provider == provider.id],
            "has_room": not (provider.send_sms and has_sender),
        }
        for provider in PROVIDERS.values()
    ]


def _row(provider: Provider, standing: Standing) -> dict[str, Any]:
    """Gives what the page shows of an account, so that no template can reach its credentials."""
    account = standing.account
    entered = [(field.label, _shown(field, account)) for field in provider.fields if field.kind != "secret"]
    facts = [*standing.facts, *entered, ("Used by", ", ".join(standing.used_by))]
    return {
        "id": account.id,
        "name": account.settings.get("account") or f"{provider.label} account",
        "connected": account.connected,
        "unreadable": account.connected and account.credentials is None,
        "rejected_at": standing.rejected_at,
        "facts": [(label, text) for label, text in facts if text],
        "warnings": standing.warnings,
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
    context = {"form": form, "title": title, "intro": provider.summary, "submit": submit, "cancel": back}
    return render(request, "agents/integrations_form.html", context | _cautions(agent, provider, account))


def _cautions(agent: Agent, provider: Provider, account: Account | None) -> dict[str, Any]:
    """Gives what an admin should know before saving a connection. The form warns of each choice itself."""
    cautions: dict[str, Any] = {
        "provider": provider,
        "failing": broken_by_connecting(agent, provider.id, account),
    }
    if account:
        cautions["rejected_at"] = rejections(agent).get(account.id)
        cautions["facts"] = provider.facts(account.settings)
        cautions["warnings"] = warnings_with(provider, account, {})
    return cautions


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
    standing = connections.get_standing(actor, agent=slug, id=id)
    label = PROVIDERS[standing.account.provider].label
    back = link(actor, "integrations", slug)
    if request.method == "POST":
        connections.disconnect(actor, agent=slug, id=id)
        messages.success(request, f"Disconnected {label}.")
        return redirect(back)
    context = {
        "title": f"Disconnect {label}?",
        "intro": "Its credentials are erased. To reconnect it, you must enter them again.",
        "submit": "Disconnect",
        "cancel": back,
        "disconnects": True,
        "failing": standing.used_by,
    }
    return render(request, "agents/integrations_form.html", context)


routes = [
    path("<slug:slug>/integrations/", integrations, name="integrations"),
    path("<slug:slug>/integrations/new/<slug:provider>/", add, name="new_connection"),
    path("<slug:slug>/integrations/<slug:id>/", change, name="connection"),
    path("<slug:slug>/integrations/<slug:id>/verify/", verify, name="verify_connection"),
    path("<slug:slug>/integrations/<slug:id>/disconnect/", disconnect, name="disconnect"),
]
