"""Setting who is told of trouble and when, and trying that out."""

import asyncio
from collections.abc import Sequence
from uuid import uuid4

from django.utils import timezone
from django.utils.crypto import salted_hmac

from functions_app.actions.actors import Actor
from functions_app.actions.deliveries import Parcel, attempt, note_attempt
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.inputs import storable_text
from functions_app.actions.notices import new_notice
from functions_app.database import free_connection
from functions_app.json_types import JsonObject
from functions_app.models import AlertRule, NoticeType, Recipient, Role, Service
from functions_app.outbound.mail import MailFailure, mailboxes
from functions_app.outbound.urls import BadUrl, wire_url
from functions_app.outbound.webhooks import new_signing_secret
from functions_app.queries.alerts import addresses_of, own_recipients, rule_of, webhook_of
from vault.models import Secret
from vault.store import VaultError, discard, store

MOST_FAILURES = 1000
MOST_MINUTES = 24 * 60
MOST_ADDRESSES = 20
LONGEST_URL = 2048
BAD_URL = "The webhook's URL is not valid. Paste all of it, such as https://hooks.example.com/abc."


def set_alerts(
    actor: Actor,
    *,
    failures: int,
    minutes: int,
    origin: str,
    emails: Sequence[str] | None = None,
    webhook_url: str | None = None,
) -> str | None:
    """Saves the rule, and gives the webhook's signing secret if a URL was given.

    None keeps the addresses or the webhook, and an empty value removes them.
    `origin` is the address at which the actor reaches the console.
    """
    with actor.writing(Role.ADMIN):
        if not 1 <= failures <= MOST_FAILURES:
            raise Invalid(f"The number of failures must be from 1 to {MOST_FAILURES:,}.")
        if not 1 <= minutes <= MOST_MINUTES:
            raise Invalid(f"The number of minutes must be from 1 to {MOST_MINUTES:,}.")
        before = _audited(actor.scope)
        old_webhook = webhook_of(actor.scope)
        old_secret = old_webhook and old_webhook.read_signing_secret()
        rule = rule_of(actor.scope)
        rule.failures, rule.minutes, rule.origin = failures, minutes, origin
        rule.save()
        if emails is not None:
            _put_addresses(rule, emails)
        secret = None
        if webhook_url is not None:
            secret = _put_webhook(rule, webhook_url.strip())
        _audit_save(actor, before, old_webhook, has_new_secret=secret not in (None, old_secret))
        return secret


def renew_signing_secret(actor: Actor) -> str:
    """Replaces the webhook's signing secret, and gives the new one."""
    with actor.writing(Role.ADMIN):
        webhook = webhook_of(actor.scope)
        if webhook is None:
            raise Conflict("There is no webhook, so there is nothing to sign.")
        secret = new_signing_secret()
        webhook.signing_secret = _store(webhook.signing_owner, secret)
        webhook.save(update_fields=["signing_secret"])
        actor.audit("alerts.new_secret", "Alerts", webhook=webhook.name)
        return secret


def send_test(actor: Actor) -> None:
    """Sends each recipient a test at once, without retries. The outcome is noted as their last."""
    actor.require(Role.ADMIN)
    recipients = list(own_recipients(actor.scope))
    if not recipients:
        raise Conflict("There is nobody to send a test to. Save an email address or a webhook first.")
    page = "settings/alerts/" if actor.scope else "alerts/"
    notice = new_notice(NoticeType.TEST, actor.scope, "This is a test", "Alerts will arrive here.", page=page)
    parcels = [Parcel([recipient], [notice], uuid4()) for recipient in recipients]
    actor.audit("alerts.test", "Alerts")
    free_connection()
    errors = asyncio.run(_attempt_all(parcels))
    for parcel, error in zip(parcels, errors, strict=True):
        note_attempt(parcel, error)


async def _attempt_all(parcels: Sequence[Parcel]) -> list[str]:
    return await asyncio.gather(*map(attempt, parcels))


def _put_addresses(rule: AlertRule, emails: Sequence[str]) -> None:
    """Adds and removes addresses. Those that stay keep what is on its way to them."""
    wanted = {address.lower(): address for address in _checked_addresses(emails)}
    if len(wanted) > MOST_ADDRESSES:
        raise Invalid(f"Alerts can go to at most {MOST_ADDRESSES} addresses. Use a mailing list for more.")
    rule.recipients.filter(channel=Recipient.Channel.MAIL).exclude(identity__in=wanted).delete()
    for identity, address in wanted.items():
        rule.recipients.update_or_create(
            channel=Recipient.Channel.MAIL, identity=identity, defaults={"name": address}
        )


def _checked_addresses(emails: Sequence[str]) -> list[str]:
    try:
        return mailboxes(emails)
    except MailFailure as failure:
        raise Invalid(str(failure)) from None


def _put_webhook(rule: AlertRule, url: str) -> str | None:
    """Sets or removes the webhook, and gives its signing secret, which a change of URL keeps."""
    webhook = webhook_of(rule.service)
    if not url:
        if webhook is not None:
            webhook.delete()
            discard(rule.vault_owner)
        return None
    webhook = webhook or Recipient(rule=rule, channel=Recipient.Channel.WEBHOOK)
    webhook.name, identity = _host_and_identity(url)
    if identity != webhook.identity:
        webhook.identity = identity
        webhook.last_at, webhook.last_type, webhook.last_error = None, "", ""
    webhook.url = _store(webhook.url_owner, url)
    secret = webhook.read_signing_secret()
    if not secret:
        secret = new_signing_secret()
        webhook.signing_secret = _store(webhook.signing_owner, secret)
    webhook.save()
    # Whatever the old URL did not take need not wait any longer.
    webhook.deliveries.update(due_at=timezone.now())
    return secret


def _host_and_identity(url: str) -> tuple[str, str]:
    storable_text(url, what="The webhook's URL", max_bytes=LONGEST_URL)
    try:
        target = wire_url(url)
    except BadUrl:
        raise Invalid(BAD_URL) from None
    host = target.host_port_subcomponent or ""
    if len(url.split()) > 1 or len(host) > 260:
        raise Invalid(BAD_URL)
    # Keyed, so that a copy of the database cannot confirm a guess.
    return host, salted_hmac(__name__, str(target), algorithm="sha256").hexdigest()


def _store(owner: str, value: str) -> Secret:
    try:
        return store(owner, value)
    except VaultError as error:
        raise Conflict(str(error)) from None


def _audited(scope: Service | None) -> JsonObject:
    rule = rule_of(scope)
    return {"failures": rule.failures, "minutes": rule.minutes, "emails": addresses_of(scope)}


def _audit_save(actor: Actor, before: JsonObject, old: Recipient | None, *, has_new_secret: bool) -> None:
    """Audits what has changed, if anything. Of the webhook's URL, it names only the host."""
    detail: JsonObject = {}
    for name, value in _audited(actor.scope).items():
        if value != before[name]:
            detail |= {name: value, f"old_{name}": before[name]}
    webhook = webhook_of(actor.scope)
    if old and not webhook:
        detail["webhook"] = "removed"
    if webhook and (not old or old.identity != webhook.identity):
        detail["webhook"] = f"set, at {webhook.name}"
    if has_new_secret:
        detail["signing_secret"] = "made"
    if detail:
        actor.audit("alerts.save", "Alerts", **detail)
