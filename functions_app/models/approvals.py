"""The calls that have asked for a person's approval."""

from collections.abc import Mapping
from uuid import uuid4

from django.db import models
from django.utils import timezone

from functions_app.json_types import Json
from functions_app.models.agents import Agent
from functions_app.models.functions import Revision
from functions_app.models.runs import Run
from functions_app.models.services import Service
from vault.models import DISPOSABLE


class Approval(models.Model):
    """One question to a person, with all that is needed to run its function again."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        APPROVED = "approved"
        DECLINED = "declined"
        EXPIRED = "expired"

    class Outcome(models.TextChoices):
        """What came of running the function again."""

        RUNNING = "running", "Running"
        SUCCEEDED = "ok", "Succeeded"
        TROUBLE = "trouble", "Upstream trouble"
        FAILED = "failed", "Failed"
        INTERRUPTED = "interrupted", "Interrupted"
        ASKED_AGAIN = "asked_again", "Asked again"

    approval_id = models.UUIDField(unique=True, default=uuid4)
    service = models.ForeignKey(Service, models.CASCADE, related_name="approvals", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="approvals", db_index=False)
    function = models.CharField(max_length=200)
    revision = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")
    # As in a run.
    library_revisions = models.JSONField(null=True)
    conversation = models.CharField(max_length=200, blank=True)
    caller = models.CharField(max_length=200, blank=True)
    source = models.CharField(max_length=10, choices=Run.Source.choices)
    # A digest that the same call, made again, shares.
    fingerprint = models.CharField(max_length=64)
    status = models.CharField(max_length=8, choices=Status, default=Status.WAITING)
    asked_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    # The ids of the run that asked and of the one that followed the approval. Runs expire by themselves.
    asked_in = models.UUIDField()
    run_id = models.UUIDField(null=True, unique=True)
    decided_by = models.CharField(max_length=254, blank=True)
    decided_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)
    # Blank unless it was approved.
    outcome = models.CharField(max_length=11, choices=Outcome, blank=True)
    # The id of the approval that its function asked for next, if it did.
    follow_up = models.UUIDField(null=True, db_index=True)
    # These four are masked as in the run log.
    text = models.TextField()
    arguments = models.JSONField()
    reply = models.TextField(blank=True)
    # The last turns of the call's history, for whoever decides. Empty once it no longer waits.
    history = models.JSONField(default=list)
    # What the function gets when it runs again: see `actions/frozen_calls.py`. No page shows it, and it is
    # emptied with `history`.
    frozen = models.JSONField()

    # Of a new one, the parts that belong in the vault and not in `frozen`.
    for_the_vault: Mapping[str, Json] = {}

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["service", "status", "id"]),
            models.Index(fields=["status", "expires_at"]),
            models.Index(fields=["agent", "fingerprint"], name="approvals_of_a_call"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["agent", "fingerprint"],
                condition=models.Q(status="waiting"),
                name="one_waiting_approval",
            )
        ]

    def __str__(self) -> str:
        return str(self.approval_id)

    @property
    def vault_owner(self) -> str:
        """A path below its agent's, so that what it has in the vault goes with the agent."""
        return f"{Agent(pk=self.agent_id).vault_owner}{DISPOSABLE}approval/{self.approval_id}"

    @property
    def status_now(self) -> str:
        """Its status, which is `expired` as soon as it is overdue, before the job has noted that."""
        if self.status == self.Status.WAITING and self.expires_at <= timezone.now():
            return self.Status.EXPIRED.value
        return self.status

    @property
    def is_waiting(self) -> bool:
        return self.status_now == self.Status.WAITING
