"""The playground's language model, and each user's chat with an agent."""

import secrets

from django.db import models

from functions_app.json_types import Json, JsonObject
from functions_app.models.agents import Agent
from functions_app.models.services import User
from vault.models import Secret

# One item of a chat. Every entry has an `id` and a `kind`, and by kind:
#   user       text
#   assistant  text, turn
#   call       name, arguments (JSON text), turn, by_hand, and once it has ended `result`
#   message    Message.as_json() as `message`
#   event      one of a result's events as `event`
#   notice     text, level, and `retry` if it was stopped half way: why the model stopped
# The model's own entries may have `extras` (see playground/extras.py), and a turn's first `cut_off`.
Entry = JsonObject


def new_id() -> str:
    """Makes an entry's id. A tool call uses it too: some model servers send none, or the same one twice."""
    return secrets.token_hex(5)[:9]


def new_entry(kind: str, **fields: Json) -> Entry:
    return {"id": new_id(), "kind": kind, **fields}


class PlaygroundModel(models.Model):
    """The language model that answers in every playground. There is at most one row."""

    base_url = models.CharField(max_length=2000)
    model = models.CharField(max_length=200)
    secret = models.OneToOneField(Secret, models.SET_NULL, null=True, related_name="+")
    # What the admin adds to every request's body, such as `reasoning_effort`.
    extra_fields = models.JSONField(default=dict)

    vault_owner = "platform/playground-model"

    def __str__(self) -> str:
        return self.model


class Chat(models.Model):
    """One user's chat with one agent in the playground."""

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
