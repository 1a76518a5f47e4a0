"""Who is told of trouble in a service."""

from collections.abc import Iterable

from django.conf import settings
from django.db.models import Count, Min, Q, QuerySet

from functions_app.models import AlertRule, Incident, Recipient, Service


def rule_of(scope: Service | None) -> AlertRule:
    """Gives the rule of a service or the platform, or an unsaved one with the defaults."""
    return AlertRule.objects.filter(service=scope).first() or AlertRule(service=scope)


def own_recipients(scope: Service | None) -> QuerySet[Recipient]:
    return Recipient.objects.filter(rule__service=scope).select_related("rule", "url", "signing_secret")


def webhook_of(scope: Service | None) -> Recipient | None:
    return own_recipients(scope).filter(channel=Recipient.Channel.WEBHOOK).first()


def addresses_of(scope: Service | None) -> list[str]:
    return [each.name for each in own_recipients(scope).filter(channel=Recipient.Channel.MAIL)]


def with_backlog(scope: Service | None) -> QuerySet[Recipient]:
    """Gives a scope's own recipients, with how many deliveries are `waiting` and their `next_try_at`."""
    retried = Q(deliveries__tries__gt=0)
    backlog = {"waiting": Count("deliveries"), "next_try_at": Min("deliveries__due_at", filter=retried)}
    return own_recipients(scope).annotate(**backlog).order_by("-channel", "id")


def audience_of(service_id: int | None) -> QuerySet[Recipient]:
    """Gives the service's recipients and the platform's. Some of them may lead to the same place."""
    return Recipient.objects.filter(Q(rule__service=service_id) | Q(rule__service=None))


def each_once(recipients: Iterable[Recipient]) -> list[Recipient]:
    """Keeps one of those that lead to the same place."""
    return list({recipient.identity: recipient for recipient in recipients}.values())


def link_origin(rule: AlertRule) -> str:
    return settings.PUBLIC_URL or rule.origin


def open_incidents(scope: Service | None) -> QuerySet[Incident]:
    """Gives the functions that have not recovered since their alert: for the platform, every service's."""
    incidents = Incident.objects.filter(recovered_at=None).select_related("service").order_by("-failed_at")
    if scope is None:
        return incidents
    return incidents.filter(service=scope)
