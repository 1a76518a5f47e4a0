"""Who is told of trouble: in one service under Settings, and in all services under Platform."""

import re
from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from console.accounts import has_mail_server, public_link
from console.links import link
from console.pages.erasing import Held, asking_before_erasing, held_secret
from console.pages.forms import SecretInput, form_page, posted, refusals_on
from console.pages.merging import MergingForm
from functions_app.actions.actors import Actor
from functions_app.actions.alerts import (
    MOST_FAILURES,
    MOST_MINUTES,
    renew_signing_secret,
    send_test,
    set_alerts,
)
from functions_app.actions.errors import Conflict
from functions_app.models import Role
from functions_app.queries.alerts import (
    addresses_of,
    open_incidents,
    own_recipients,
    rule_of,
    webhook_of,
    with_backlog,
)

MOST_INCIDENTS = 50
# A line break, or the spaces between two addresses that have no names.
_BETWEEN_ADDRESSES = re.compile(r"[\r\n]+|(?<=\w)\s+(?=[^\s<>@]+@)")


class AlertsForm(MergingForm):
    emails = forms.CharField(
        label="Email addresses",
        required=False,
        help_text="One on each line, or with commas between them.",
        widget=forms.Textarea(
            {"rows": 2, "class": "growing", "spellcheck": "false", "autocapitalize": "off"}
        ),
    )
    webhook_url = forms.CharField(
        label="Webhook URL",
        required=False,
        help_text="A Slack incoming webhook, or your own. It goes into the vault and is never shown again.",
        widget=SecretInput(),
    )
    remove_webhook = forms.BooleanField(label="Remove the webhook", required=False)
    failures = forms.IntegerField(label="Failed calls", min_value=1, max_value=MOST_FAILURES)
    minutes = forms.IntegerField(label="Within minutes", min_value=1, max_value=MOST_MINUTES)

    def __init__(self, request: HttpRequest, actor: Actor) -> None:
        super().__init__(posted(request), initial=_saved(actor))
        self.webhook = webhook_of(actor.scope)
        if self.webhook is None:
            del self.fields["remove_webhook"]
        else:
            url = self.fields["webhook_url"]
            url.widget.attrs["placeholder"] = "••••••••"
            url.help_text = "A URL is stored. Leave this blank to keep it."
        self.merge()

    def clean_emails(self) -> list[str]:
        return _BETWEEN_ADDRESSES.split(self.cleaned_data["emails"])

    def clean_remove_webhook(self) -> bool:
        remove: bool = self.cleaned_data["remove_webhook"]
        if remove and self.cleaned_data.get("webhook_url"):
            raise forms.ValidationError("Either enter a new URL or remove the webhook.")
        return remove

    def save(self, actor: Actor, origin: str) -> str | None:
        self.require_no_conflict(_saved(actor))
        chosen = self.cleaned_data
        url = chosen["webhook_url"] or None
        if chosen.get("remove_webhook"):
            url = ""
        return set_alerts(
            actor,
            failures=chosen["failures"],
            minutes=chosen["minutes"],
            emails=chosen["emails"],
            webhook_url=url,
            origin=origin,
        )


def _saved(actor: Actor) -> dict[str, object]:
    rule = rule_of(actor.scope)
    emails = "\n".join(addresses_of(actor.scope))
    return {"emails": emails, "failures": rule.failures, "minutes": rule.minutes}


def alerts(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.ADMIN)
    form = AlertsForm(request, actor)
    if form.is_valid():
        with form.saving():
            with asking_before_erasing(request, actor, partial(_held_webhook, actor)):
                secret = form.save(actor, public_link(request, "/").removesuffix("/"))
            if secret:
                return _secret_page(request, secret)
            messages.success(request, "Saved the alerts.")
            return redirect(link(actor, "alerts"))
    context = {
        "base": "settings/base.html" if actor.scope else "platform/base.html",
        "form": form,
        "recipients": with_backlog(actor.scope),
        "incidents": open_incidents(actor.scope)[:MOST_INCIDENTS],
        "has_mail_server": has_mail_server(),
        "origin": rule_of(actor.scope).origin,
    }
    return render(request, "settings/alerts.html", context)


def _held_webhook(actor: Actor) -> dict[str, Held]:
    webhook = webhook_of(actor.scope)
    if webhook is None or webhook.url is None:
        return {}
    return {
        "webhook": held_secret(f"the URL and signing secret of the webhook at {webhook.name}", webhook.url)
    }


def _secret_page(request: HttpRequest, secret: str) -> HttpResponse:
    # In this very answer. After a redirect, it would have to be kept somewhere.
    return render(request, "settings/signing_secret.html", {"secret": secret})


@require_POST
def test(request: HttpRequest, actor: Actor) -> HttpResponse:
    try:
        send_test(actor)
    except Conflict as refusal:
        messages.error(request, str(refusal))
        return redirect(link(actor, "alerts"))
    missed = [each.name for each in own_recipients(actor.scope) if each.last_error]
    if missed:
        messages.error(request, f"The test did not reach {', '.join(missed)}.")
    else:
        messages.success(request, "Sent the test.")
    return redirect(link(actor, "alerts"))


def new_secret(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.ADMIN)
    form = forms.Form(posted(request))
    if form.is_valid():
        with refusals_on(form):
            return _secret_page(request, renew_signing_secret(actor))
    return form_page(
        request,
        form,
        title="Make a new signing secret?",
        intro="The old one stops being used at once. A receiver that checks signatures will refuse "
        "deliveries until it has the new one. They are tried again for 24 hours.",
        submit="Make a new secret",
        cancel=link(actor, "alerts"),
    )


routes = [
    path("alerts/", alerts, name="alerts"),
    path("alerts/test/", test, name="test_alerts"),
    path("alerts/signing-secret/", new_secret, name="new_signing_secret"),
]
