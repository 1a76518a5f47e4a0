"""Who is told of trouble, and what is on its way to them.

Calls and jobs add deliveries and incidents without the service's lock. So the database does not enforce
their foreign keys, which could fail a call or the deletion of a service. Stray rows expire.
"""

from uuid import uuid4

from django.db import models
from django.db.models.functions import Coalesce
from django.utils import timezone

from functions_app.models.services import Service
from vault.models import Secret
from vault.store import VaultError, reveal


class NoticeType(models.TextChoices):
    FAILING = "alert.failing", "An alert"
    RECOVERED = "alert.recovered", "A recovery"
    NEEDS_RECONNECT = "sign_in.needs_reconnect", "A sign-in to reconnect"
    APPROVAL_WAITING = "approval.waiting", "A waiting approval"
    APPROVAL_ENDED = "approval.ended", "An approval's outcome"
    BACKGROUND_ENDED = "background.ended", "A background call's outcome"
    TEST = "test", "A test"


class AlertRule(models.Model):
    """When a service's recipients are alerted. Without a service it is the platform's, for all services."""

    service = models.OneToOneField(Service, models.CASCADE, null=True, related_name="+")
    failures = models.PositiveSmallIntegerField(default=3)
    minutes = models.PositiveSmallIntegerField(default=10)
    # The console's address when this was last saved. Links start with it unless a public one is set.
    origin = models.TextField(blank=True)
    # An outage that was over by then raises no alert.
    saved_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(Coalesce("service", 0), name="one_platform_alert_rule")]

    def __str__(self) -> str:
        return f"{self.failures} in {self.minutes} minutes"

    @property
    def vault_owner(self) -> str:
        if self.service_id:
            return f"service/{self.service_id}/alerts"
        return "platform/alerts"


class Recipient(models.Model):
    """An email address or the webhook of a rule, and how the last delivery to it went."""

    class Channel(models.TextChoices):
        MAIL = "mail"
        WEBHOOK = "webhook"

    rule = models.ForeignKey(AlertRule, models.CASCADE, related_name="recipients")
    channel = models.CharField(max_length=7, choices=Channel)
    # The email address, or the host of the webhook's URL.
    name = models.CharField(max_length=320)
    # The same for all rows that lead to one place: the address in lower case, or a keyed digest of the URL.
    identity = models.CharField(max_length=320)
    url = models.OneToOneField(Secret, models.SET_NULL, null=True, related_name="+")
    signing_secret = models.OneToOneField(Secret, models.SET_NULL, null=True, related_name="+")
    approvals_mailed_at = models.DateTimeField(null=True)
    last_at = models.DateTimeField(null=True)
    last_type = models.CharField(max_length=32, choices=NoticeType, blank=True)
    # Blank if it arrived.
    last_error = models.TextField(blank=True)

    # Only on the rows that `with_backlog` gives.
    waiting: int

    class Meta:
        ordering = ["-channel", "id"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_webhook(self) -> bool:
        return self.channel == self.Channel.WEBHOOK

    @property
    def url_owner(self) -> str:
        return f"{self.rule.vault_owner}/url"

    @property
    def signing_owner(self) -> str:
        return f"{self.rule.vault_owner}/signing"

    @property
    def is_readable(self) -> bool:
        """Whether the vault can open both of a webhook's secrets."""
        return bool(self.read_url() and self.read_signing_secret())

    def read_url(self) -> str:
        return _revealed(self.url_owner, self.url)

    def read_signing_secret(self) -> str:
        return _revealed(self.signing_owner, self.signing_secret)


def _revealed(owner: str, secret: Secret | None) -> str:
    """Gives a secret's value, which is blank if the vault cannot open it."""
    if secret is None:
        return ""
    try:
        return reveal(owner, secret)
    except VaultError:
        return ""


class Delivery(models.Model):
    """A notice that has yet to reach one recipient. It is deleted once it has."""

    recipient = models.ForeignKey(Recipient, models.CASCADE, related_name="deliveries", db_constraint=False)
    # The webhook-id of every try.
    message_id = models.UUIDField(default=uuid4)
    type = models.CharField(max_length=32, choices=NoticeType)
    # Notices on one topic arrive in order, so that no recovery overtakes its alert.
    topic = models.CharField(max_length=255)
    # A Notice: see `actions/notices.py`.
    notice = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    tries = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        indexes = [models.Index(fields=["topic", "id"], name="deliveries_by_topic")]

    def __str__(self) -> str:
        return str(self.message_id)


class Incident(models.Model):
    """A function that an alert was sent for. The row outlives the recovery, to tell a relapse."""

    service = models.ForeignKey(
        Service, models.CASCADE, related_name="+", db_constraint=False, db_index=False
    )
    function = models.CharField(max_length=200)
    # When the last failure before the alert ended.
    failed_at = models.DateTimeField()
    cause = models.TextField()
    # The ids of the recipients that know of it.
    told = models.JSONField(default=list)
    # None while it is open. The deletion of its function ends it too.
    recovered_at = models.DateTimeField(null=True)
    # The last recovery. Failures before it count towards no further alert.
    counts_from = models.DateTimeField(null=True)
    # How often in a row it has failed again soon after recovering.
    relapses = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["service", "function"], name="one_incident")]

    def __str__(self) -> str:
        return self.function
