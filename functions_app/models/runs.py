"""The record of calls."""

from django.db import models
from django.utils import timezone

from functions_app.models.agents import Agent
from functions_app.models.functions import Revision
from functions_app.models.services import Service


class Run(models.Model):
    """One call, redacted. Agent and function are text, so that a run outlives both."""

    class Source(models.TextChoices):
        API = "api", "API"
        MCP = "mcp", "MCP"
        PLAYGROUND = "playground", "Playground"
        EDITOR = "editor", "Editor"

    class Outcome(models.TextChoices):
        SUCCEEDED = "ok", "Succeeded"
        # It succeeded, but a system that it needs let it down: see runtime/trouble.py.
        TROUBLE = "trouble", "Upstream trouble"
        FAILED = "failed", "Failed"
        # In the background, or after an approval. It is in no RunTotal until it has ended.
        RUNNING = "running", "Running"

    run_id = models.UUIDField(unique=True)
    service = models.ForeignKey(Service, models.CASCADE, related_name="runs", db_index=False)
    agent = models.CharField(max_length=64, blank=True)
    function = models.CharField(max_length=200)
    # None when unsaved text ran, or no function did.
    revision = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+", db_index=False)
    # The same for a declared function. It goes when its agent does, without a search through all runs.
    yaml_revision = models.ForeignKey(
        "YamlRevision", models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    conversation = models.CharField(max_length=200, blank=True)
    caller = models.CharField(max_length=200, blank=True)
    source = models.CharField(max_length=10, choices=Source.choices)
    actor = models.CharField(max_length=254)
    started_at = models.DateTimeField()
    duration_ms = models.PositiveIntegerField()
    outcome = models.CharField(max_length=7, choices=Outcome.choices, default=Outcome.SUCCEEDED)
    # Blank when the call succeeded.
    error_code = models.CharField(max_length=32, blank=True)
    # The large columns come last, where SQLite need not read them to reach the others.
    arguments = models.JSONField(null=True)
    # CallResult.as_json()
    result = models.JSONField()
    trace = models.JSONField()
    inputs = models.JSONField(default=dict)
    # The revision of each library that the function reached, as {"crm": id}. None if it imports none.
    library_revisions = models.JSONField(null=True)

    class Meta:
        ordering = ["-started_at", "-id"]
        indexes = [
            models.Index(fields=["service", "outcome", "started_at"]),
            models.Index(fields=["service", "agent", "outcome", "started_at"]),
            models.Index(fields=["service", "agent", "function", "outcome", "started_at"]),
            models.Index(fields=["service", "function", "outcome", "started_at"]),
            models.Index(fields=["service", "started_at"]),
            models.Index(fields=["service", "conversation", "started_at"]),
            models.Index(fields=["service", "caller", "started_at"]),
        ]

    def __str__(self) -> str:
        return str(self.run_id)


class RunTotal(models.Model):
    """An hour's runs added up, so that a chart need not read them. A blank agent or function means all."""

    service = models.ForeignKey(Service, models.CASCADE, related_name="+", db_index=False)
    agent = models.CharField(max_length=64, blank=True)
    function = models.CharField(max_length=200, blank=True)
    hour = models.DateTimeField(db_index=True)
    outcome = models.CharField(max_length=7, choices=Run.Outcome.choices)
    calls = models.PositiveBigIntegerField()
    total_ms = models.PositiveBigIntegerField()
    slowest_ms = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["service", "agent", "function", "hour", "outcome"], name="one_total"
            )
        ]

    def __str__(self) -> str:
        return f"{self.calls} calls from {self.hour}"


class Retry(models.Model):
    """An Idempotency-Key that has been used, and what a retry with it gets."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    # SHA-256 of the key and of the request.
    key = models.CharField(max_length=64)
    request = models.CharField(max_length=64)
    # A random number of the call that got the key. None in the rows of an earlier release.
    holder = models.BigIntegerField(null=True)
    # None while the first call is under way.
    result = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "key"], name="one_idempotency_key")]

    def __str__(self) -> str:
        return self.key
