"""An agent's accounts with outside providers."""

from django.db import models

from functions_app.models.agents import Agent
from vault.models import Secret


class Connection(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="connections")
    provider = models.CharField(max_length=32)
    # Everything but the credentials.
    settings = models.JSONField(default=dict)
    # The credentials as a JSON object. None once disconnected: the row stays, so that a
    # bindingId that names it can be told from one that never existed.
    secret = models.OneToOneField(Secret, models.SET_NULL, null=True, related_name="+")
    connected_by = models.CharField(max_length=254)
    connected_at = models.DateTimeField()
    # When the provider last answered these credentials with 401. None once it has accepted them again.
    rejected_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.provider} {self.pk}"

    @property
    def vault_owner(self) -> str:
        return f"agent/{self.agent_id}/connection/{self.pk}"
