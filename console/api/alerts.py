"""The routes that set who is told of trouble, in a service or on the platform, and try that out."""

from datetime import datetime
from typing import Any

from ninja import Router
from pydantic import BaseModel, Field, model_validator

from console.api.bodies import Body
from console.api.keys import KeyedRequest
from functions_app.actions import alerts
from functions_app.models import Recipient, Service
from functions_app.queries.alerts import rule_of, with_backlog

router = Router(tags=["Alerts"])


class LastDelivery(BaseModel):
    to: str
    type: str
    at: datetime
    ok: bool
    error: str | None


class RecipientStatus(BaseModel):
    channel: str = Field(description="`mail` or `webhook`.")
    to: str = Field(description="The address, or the webhook's host.")
    waiting: int = Field(description="How many deliveries have yet to arrive.")
    last_delivery: LastDelivery | None


class AlertSettings(BaseModel):
    emails: list[str]
    failures: int
    minutes: int
    webhook_host: str | None = Field(description="Null without a webhook. Its URL is never given.")
    signing_secret: str | None = Field(
        description="Null, unless the request set the URL or made a new secret."
    )
    last_delivery: LastDelivery | None = Field(description="The latest to any recipient.")
    recipients: list[RecipientStatus]


class AlertChange(Body):
    emails: list[str] | None = Field(None, description="Leave it out to keep the addresses.")
    webhook_url: str | None = Field(None, description='Leave it out to keep it. Null or "" removes it.')
    failures: int = Field(description="So many failed or troubled calls of one function raise an alert.")
    minutes: int = Field(description="Within so many minutes.")

    @model_validator(mode="before")
    @classmethod
    def _without_read_only_fields(cls, body: Any) -> Any:
        """Lets the answer to a GET be sent back."""
        if not isinstance(body, dict):
            return body
        read_only = AlertSettings.model_fields.keys() - cls.model_fields.keys()
        return {name: value for name, value in body.items() if name not in read_only}


class TestOutcome(BaseModel):
    ok: bool = Field(description="Whether it reached every recipient.")
    recipients: list[RecipientStatus]


@router.get("/alerts", response=AlertSettings)
def get_alerts(request: KeyedRequest) -> AlertSettings:
    """Who is told of trouble, when, and how the last deliveries went."""
    return _settings(request.auth.scope)


@router.put("/alerts", response=AlertSettings)
def set_alerts(request: KeyedRequest, body: AlertChange) -> AlertSettings:
    """Sets who is told, and when. If it gives a `webhook_url`, the answer holds the signing secret."""
    emails = webhook_url = None
    if "emails" in body.model_fields_set:
        emails = body.emails or []
    if "webhook_url" in body.model_fields_set:
        webhook_url = body.webhook_url or ""
    secret = alerts.set_alerts(
        request.auth,
        failures=body.failures,
        minutes=body.minutes,
        emails=emails,
        webhook_url=webhook_url,
        origin=f"{request.scheme}://{request.headers.get('Host')}",
    )
    return _settings(request.auth.scope, secret)


@router.post("/alerts/signing-secret", response=AlertSettings)
def renew_signing_secret(request: KeyedRequest) -> AlertSettings:
    """Replaces the webhook's signing secret at once. The answer holds the new one."""
    return _settings(request.auth.scope, alerts.renew_signing_secret(request.auth))


@router.post("/alerts/test", response=TestOutcome)
def send_test(request: KeyedRequest) -> TestOutcome:
    """Sends each recipient a test, and waits to see how that goes."""
    alerts.send_test(request.auth)
    recipients = list(with_backlog(request.auth.scope))
    ok = not any(recipient.last_error for recipient in recipients)
    return TestOutcome(ok=ok, recipients=list(map(_status, recipients)))


def _settings(scope: Service | None, signing_secret: str | None = None) -> AlertSettings:
    rule = rule_of(scope)
    recipients = list(with_backlog(scope))
    statuses = list(map(_status, recipients))
    deliveries = [status.last_delivery for status in statuses if status.last_delivery]
    return AlertSettings(
        emails=[each.name for each in recipients if not each.is_webhook],
        failures=rule.failures,
        minutes=rule.minutes,
        webhook_host=next((each.name for each in recipients if each.is_webhook), None),
        signing_secret=signing_secret,
        last_delivery=max(deliveries, key=lambda delivery: delivery.at, default=None),
        recipients=statuses,
    )


def _status(recipient: Recipient) -> RecipientStatus:
    last = None
    if recipient.last_at:
        last = LastDelivery(
            to=recipient.name,
            type=recipient.last_type,
            at=recipient.last_at,
            ok=not recipient.last_error,
            error=recipient.last_error or None,
        )
    return RecipientStatus(
        channel=recipient.channel, to=recipient.name, waiting=recipient.waiting, last_delivery=last
    )
