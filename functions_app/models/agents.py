"""Agents, their steps, and the functions attached to or declared for them."""

from django.db import models

from functions_app.models.functions import BaseRevision
from functions_app.models.names import Named
from functions_app.models.services import Service


class Agent(Named):
    """An AI agent of a service: its prompt, and the functions that it may call."""

    service = models.ForeignKey(Service, models.CASCADE, related_name="agents")
    slug = models.SlugField(max_length=64)
    name = models.CharField(max_length=100)
    prompt = models.TextField(blank=True)
    time_zone = models.CharField(max_length=64, default="UTC")
    # The head of its own functions.yaml; None means that it has none.
    yaml = models.ForeignKey("YamlRevision", models.SET_NULL, null=True, related_name="+")
    # Transfer.as_json(), or empty.
    transfer = models.JSONField(default=dict)
    # Counts changes, so that a save can name the state that it started from. See DeletedAgent.
    revision = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["name", "slug"]
        constraints = [models.UniqueConstraint(fields=["service", "slug"], name="one_agent_slug")]

    def __str__(self) -> str:
        return self.name

    @property
    def vault_owner(self) -> str:
        return f"agent/{self.pk}"

    def peers(self) -> models.QuerySet["Agent"]:
        return Agent.objects.filter(service=self.service_id)


class DeletedAgent(models.Model):
    """The last revision number of a deleted agent.

    A later agent of this slug counts on from `revision`, so that no number means both.
    """

    service = models.ForeignKey(Service, models.CASCADE, related_name="deleted_agents")
    slug = models.SlugField(max_length=64)
    revision = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["service", "slug"], name="one_deleted_slug")]

    def __str__(self) -> str:
        return self.slug


class Step(models.Model):
    """A stage of an agent's conversations, which adds its own prompt and functions to the agent's."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="steps")
    slug = models.SlugField(max_length=64)
    position = models.PositiveIntegerField()
    prompt = models.TextField(blank=True)
    yaml = models.ForeignKey("YamlRevision", models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["agent", "slug"], name="one_step_slug")]

    def __str__(self) -> str:
        return self.slug


class YamlRevision(BaseRevision):
    """One saved text of an agent's or a step's functions.yaml.

    It names the step by slug, and so outlives it.
    """

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="yaml_revisions")
    # Blank for the agent's own file.
    step = models.CharField(max_length=64, blank=True)
    text = models.TextField()

    class Meta(BaseRevision.Meta):
        constraints = [models.UniqueConstraint(fields=["agent", "step", "number"], name="one_yaml_number")]


class PromptRevision(BaseRevision):
    """One saved text of an agent's or a step's own prompt. It outlives the step, as a YamlRevision does."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="prompt_revisions")
    # Blank for the agent's own prompt.
    step = models.CharField(max_length=64, blank=True)
    text = models.TextField(blank=True)

    class Meta(BaseRevision.Meta):
        constraints = [models.UniqueConstraint(fields=["agent", "step", "number"], name="one_prompt_number")]


class Attachment(models.Model):
    """An AirScript function that an agent or one of its steps offers.

    It goes by the function's name, so that making or dropping an override rewires nothing.
    """

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="attachments")
    # A step's slug, or blank for the agent as a whole.
    step = models.CharField(max_length=64, blank=True, default="")
    # The function's name in lower case, as in Function.key.
    key = models.CharField(max_length=64, db_index=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["agent", "step", "key"], name="attached_once")]

    def __str__(self) -> str:
        return self.key
