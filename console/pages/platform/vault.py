"""Platform: the vault's keys, the servers that have them, and the values that cannot be read."""

from typing import NamedTuple

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse

from console.links import link
from console.pages.forms import form_page, posted, refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.vault import replace_lost_key
from functions_app.integrations import PROVIDERS
from functions_app.models import Agent, Connection, PlaygroundModel, Recipient, User, Variable
from vault.holders import disagreements, running_holders
from vault.keyring import key_file_fault
from vault.models import Secret
from vault.status import key_uses, secrets_without_key, unreadable_secret_ids

MOST_LISTED = 200


class LostValue(NamedTuple):
    """A secret that the vault cannot open, and the page where that can be put right."""

    name: str
    place: str
    url: str
    remedy: str = "Enter again"


def vault(request: HttpRequest, actor: Actor) -> HttpResponse:
    keys = key_uses()
    unreadable = unreadable_secret_ids()
    values = _lost_values(unreadable[:MOST_LISTED])
    key_file = None
    if not settings.VAULT_KEYS:
        key_file = settings.VAULT_KEY_FILE
    context = {
        "keys": keys,
        "total": sum(key.values for key in keys),
        "has_key": any(key.newest for key in keys),
        "key_is_lost": any(key.lost for key in keys),
        "key_file": key_file,
        "key_file_fault": key_file_fault(),
        "unreadable": len(unreadable),
        "values": values,
        "unlisted": len(unreadable[MOST_LISTED:]),
        "servers": [(holder, disagreements(holder)) for holder in running_holders()],
    }
    return render(request, "platform/vault.html", context)


def _lost_values(ids: list[int]) -> list[LostValue]:
    values = []
    for variable in _variables_with(ids).select_related("agent__service", "service"):
        values.append(_lost_variable(variable))
    connections = Connection.objects.filter(secret__in=ids, provider__in=PROVIDERS)
    for connection in connections.select_related("agent__service"):
        name = f"{PROVIDERS[connection.provider].label} connection"
        values.append(_lost_in_agent(connection.agent, name, "connection", connection.pk))
    for user in _users_with(ids):
        values.append(LostValue("Two-factor", user.email, reverse("platform:users"), "Turn off"))
    if PlaygroundModel.objects.filter(secret__in=ids).exists():
        values.append(LostValue("The playground model's key", "Platform", reverse("platform:model")))
    for webhook in _webhooks_with(ids).select_related("rule__service"):
        values.append(_lost_webhook(webhook))
    return sorted(values, key=lambda value: (value.place, value.name))


def _variables_with(secrets: list[int] | QuerySet[Secret]) -> QuerySet[Variable]:
    in_sign_in = Q(sign_in__secret__in=secrets) | Q(sign_in__connect_verifier__in=secrets)
    return Variable.objects.filter(Q(secret__in=secrets) | in_sign_in)


def _webhooks_with(secrets: list[int] | QuerySet[Secret]) -> QuerySet[Recipient]:
    return Recipient.objects.filter(Q(url__in=secrets) | Q(signing_secret__in=secrets))


def _lost_webhook(webhook: Recipient) -> LostValue:
    name = "The alert webhook's URL and signing secret"
    service = webhook.rule.service
    if service is None:
        return LostValue(name, "Platform", reverse("platform:alerts"))
    return LostValue(name, service.label, reverse("service:alerts", args=[service.slug]))


def _users_with(ids: list[int]) -> QuerySet[User]:
    """Gives the users who own any of these secrets. Such a secret's owner starts with user/ID/."""
    owners = Secret.objects.filter(pk__in=ids, owner__startswith="user/").values_list("owner", flat=True)
    return User.objects.filter(pk__in=[owner.split("/")[1] for owner in owners])


def _lost_variable(variable: Variable) -> LostValue:
    if variable.agent:
        return _lost_in_agent(variable.agent, variable.name, "variables")
    if variable.service:
        url = reverse("service:shared_variables", args=[variable.service.slug])
        return LostValue(variable.name, variable.service.label, url)
    return LostValue(variable.name, "Platform", reverse("platform:shared_variables"))


def _lost_in_agent(agent: Agent, name: str, page: str, *args: object) -> LostValue:
    url = reverse(f"service:{page}", args=[agent.service.slug, agent.slug, *args])
    return LostValue(name, f"{agent.service.label} · {agent.label}", url)


def new_key(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = forms.Form(posted(request))
    if form.is_valid():
        with refusals_on(form):
            replace_lost_key(actor)
            messages.success(request, "Made a new key. Back it up, then enter the values again.")
            return redirect(link(actor, "vault"))
    return form_page(
        request,
        form,
        title="Make a new vault key?",
        intro="A new key does not open the old values: each has to be entered again. Nothing is deleted, "
        "so if the old key turns up, adding it as a line of vault.keys opens those that are left.",
        submit="Make a new key",
        cancel=link(actor, "vault"),
    )


def lacks_a_key(actor: Actor | None) -> bool:
    """Says whether any value that is this actor's concern has lost its key."""
    lost = secrets_without_key()
    if actor is None or not lost.exists():
        return False
    if actor.user and actor.user.is_platform_admin:
        return True
    if _variables_with(lost).filter(Q(service=actor.service) | Q(agent__service=actor.service)).exists():
        return True
    if actor.can_administer and _webhooks_with(lost).filter(rule__service=actor.service).exists():
        return True
    return Connection.objects.filter(agent__service=actor.service, secret__in=lost).exists()


routes = [path("vault/", vault, name="vault"), path("vault/new-key/", new_key, name="new_vault_key")]
