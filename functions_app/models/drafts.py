"""Unsaved work in an editor."""

from django.db import models

from functions_app.models.functions import Revision
from functions_app.models.services import Service, User


class Draft(models.Model):
    """The text in one of a user's editor tabs, valid or not.

    Only that tab writes it. Another tab that opens it and types on makes a draft of its own.
    """

    user = models.ForeignKey(User, models.CASCADE, related_name="drafts")
    service = models.ForeignKey(Service, models.CASCADE, null=True, related_name="+")
    # Made when the tab loaded the editor.
    token = models.CharField(max_length=200)
    # What is being edited, by id and so through renames: function/7, or yaml/3/greet for an agent's step.
    subject = models.CharField(max_length=200)
    # What the subject was called when the text was typed.
    name = models.CharField(max_length=200)
    # The text of each of the editor's fields.
    files = models.JSONField()
    # The number of the subject's revision that the text started from.
    base_revision = models.PositiveIntegerField()
    # The global revision that was merged into this text, which the copy is based on once it is saved.
    merged = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")
    # The draft that went on from exactly this text. This one is not listed then, and goes when that one does.
    continued_by = models.ForeignKey("self", models.CASCADE, null=True, related_name="continues")
    # The editor offers it, but does not open on it.
    set_aside = models.BooleanField(default=False)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-updated_at", "-id"]
        constraints = [
            models.UniqueConstraint(fields=["user", "service", "token"], name="one_draft_a_tab"),
            models.UniqueConstraint(
                fields=["user", "token"], condition=models.Q(service=None), name="one_global_draft_a_tab"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def version(self) -> str:
        """Names the draft as it is now. Once its tab writes again, the name means nothing."""
        return f"{self.token}@{self.updated_at.isoformat()}"
