"""The playground's language model, and each user's chat with an agent."""

from django.db import models

from functions_app.models.agents import Agent
from functions_app.models.services import User
from vault.models import Secret


class PlaygroundModel(models.Model):
    """At most one row."""

    base_url = models.CharField(max_length=2000)
    model = models.CharField(max_length=200)
    secret = models.OneToOneField(Secret, models.SET_NULL, null=True, related_name="+")

    vault_owner = "platform/playground-model"

    def __str__(self) -> str:
        return self.model


class Chat(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="chats")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    # The conversation that its calls belong to.
    conversation = models.CharField(max_length=200)
    caller = models.CharField(max_length=200, blank=True)
    entries = models.JSONField(default=list)
    used_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "user"], name="one_chat")]

    def __str__(self) -> str:
        return self.conversation
