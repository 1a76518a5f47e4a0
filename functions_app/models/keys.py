"""The keys that programs present instead of signing in."""

from django.db import models

from functions_app.models.services import Service


class ApiKey(models.Model):
    class Scope(models.TextChoices):
        CALL = "call", "Call"
        MANAGE = "manage", "Manage"
        PLATFORM = "platform", "Platform"

    # None for a platform key.
    service = models.ForeignKey(Service, models.CASCADE, null=True, related_name="keys")
    name = models.CharField(max_length=100)
    scope = models.CharField(max_length=10, choices=Scope.choices)
    # SHA-256. A key is long and random, so a slow hash would add nothing.
    digest = models.CharField(max_length=64, unique=True)
    # Its last characters, to tell keys apart by.
    ending = models.CharField(max_length=4)
    created_by = models.CharField(max_length=254)
    created_at = models.DateTimeField(auto_now_add=True)
    # To the minute, so that calls seldom write it.
    last_used_at = models.DateTimeField(null=True)
    # The ids of the only agents that a call key may use. None for all of them.
    agent_ids = models.JSONField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name
