"""What lasts from one call of a conversation to the next."""

from django.db import models
from django.utils import timezone

from functions_app.models.agents import Agent


class Conversation(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="conversations")
    # The id that the client chose.
    name = models.CharField(max_length=200)
    caller = models.CharField(max_length=200, blank=True)
    variables = models.JSONField(default=dict)
    # Blank until it leaves the first step.
    step = models.CharField(max_length=64, blank=True, default="")
    texts_sent = models.PositiveSmallIntegerField(default=0)
    ended = models.BooleanField(default=False)
    # How its calls that did not finish at once stand: see runtime/reports.py. None until there is one.
    reports = models.JSONField(null=True)
    used_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "name"], name="one_conversation_id")]

    def __str__(self) -> str:
        return self.name
