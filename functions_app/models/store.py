"""What functions keep with `air.store`."""

import json

from django.db import models
from django.utils import timezone

from functions_app.json_types import Json
from functions_app.models.agents import Agent
from functions_app.models.services import Service
from vault.models import Secret


class StoredValue(models.Model):
    """An entry of the store. Setting its key again makes a new row, while an increment keeps the id.

    Change and delete rows only through actions/stored_values.py, which keeps the StoreTotal right.
    """

    class Scope(models.TextChoices):
        AGENT = "agent"
        SERVICE = "service"
        CALLER = "caller"

    service = models.ForeignKey(Service, models.CASCADE, related_name="stored_values", db_index=False)
    scope = models.CharField(max_length=7, choices=Scope)
    # By scope: the agent's id, blank, or the `caller_key`.
    owner = models.CharField(max_length=200, blank=True)
    # Set for the scope "agent", whose values go when the agent does.
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")
    key = models.CharField(max_length=200)
    # Holds the JSON of a value that was stored as a secret.
    secret = models.OneToOneField(Secret, models.SET_NULL, null=True, related_name="+")
    # What it takes of its service's limit, in bytes.
    size = models.PositiveIntegerField()
    set_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    # JSON text, since null is a value too. Blank for a secret.
    value = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["service", "scope", "owner", "key"], name="one_stored_value")
        ]
        indexes = [
            models.Index(
                fields=["service", "expires_at"],
                condition=models.Q(expires_at__isnull=False),
                name="stored_values_by_expiry",
            )
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def is_secret(self) -> bool:
        return not self.value

    @property
    def shown_value(self) -> Json:
        """The value as an admin may see it: None for a secret."""
        if self.is_secret:
            return None
        return json.loads(self.value)

    @property
    def caller(self) -> str | None:
        if self.scope != self.Scope.CALLER:
            return None
        return self.owner


class StoreTotal(models.Model):
    """The sum of the sizes of a service's stored values. Their writers take turns at this row."""

    service = models.OneToOneField(Service, models.CASCADE, primary_key=True, related_name="+")
    size = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.size} bytes"
