"""Agents, the functions attached to them, and their variables."""

from django.db import models

from functions_app.models.services import Service
from vault.models import Secret


class Agent(models.Model):
    service = models.ForeignKey(Service, models.CASCADE, related_name="agents")
    slug = models.SlugField(max_length=64)
    name = models.CharField(max_length=100)
    prompt = models.TextField(blank=True)
    time_zone = models.CharField(max_length=64, default="UTC")
    # Counts changes, so that a save can name the state that it started from.
    revision = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["name", "slug"]
        constraints = [models.UniqueConstraint(fields=["service", "slug"], name="one_agent_slug")]

    def __str__(self) -> str:
        return self.name

    @property
    def vault_owner(self) -> str:
        return f"agent/{self.pk}"


class Attachment(models.Model):
    """By name, so that making or dropping an override rewires nothing."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="attachments")
    # Function.key
    key = models.CharField(max_length=64, db_index=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["agent", "key"], name="attached_once")]

    def __str__(self) -> str:
        return self.key


class Variable(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="variables")
    name = models.CharField(max_length=128)
    is_secret = models.BooleanField()
    # A plain variable's value is here, a secret one's in the vault.
    value = models.TextField(blank=True)
    secret = models.OneToOneField(Secret, models.SET_NULL, null=True, related_name="+")
    set_by = models.CharField(max_length=254, blank=True)
    set_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["agent", "name"], name="one_variable_name"),
            models.CheckConstraint(
                condition=models.Q(is_secret=True, value="") | models.Q(is_secret=False, secret=None),
                name="secrets_only_in_the_vault",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_set(self) -> bool:
        return bool(self.value or self.secret_id)

    @property
    def vault_owner(self) -> str:
        return f"agent/{self.agent_id}/variable/{self.pk}"
