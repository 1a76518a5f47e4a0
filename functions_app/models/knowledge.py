"""A service's documents, and the passages that a search ranks."""

from django.db import models

from functions_app.models.services import Service


class Document(models.Model):
    """A text that functions can search.

    A row whose `characters` is 0 is unfinished, and nobody sees it. It holds passages on their way in or out.
    An edit stores a new row, so a document is known by its `number`, never by its row's id.
    """

    service = models.ForeignKey(Service, models.CASCADE, related_name="documents")
    title = models.CharField(max_length=200)
    url = models.CharField(max_length=2000, blank=True)
    text = models.TextField()
    # The length of `text`, or 0 while the row is unfinished.
    characters = models.PositiveIntegerField()
    added_by = models.CharField(max_length=254)
    added_at = models.DateTimeField(auto_now_add=True)
    # The id of the row in which the document began, unless that is this one.
    first_id = models.BigIntegerField(null=True, blank=True, db_index=True)
    # Goes up by one with each edit. 0 marks an unfinished row that can only be deleted.
    revision = models.IntegerField(default=1, db_default=1)
    # Of the file that was last uploaded for it, if any.
    file_name = models.CharField(max_length=255, blank=True, default="", db_default="")
    edited_by = models.CharField(max_length=254, blank=True, default="", db_default="")
    edited_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]
        indexes = [
            # SQLite would otherwise read through each row's text to reach `characters`.
            models.Index(fields=["service"], condition=models.Q(characters=0), name="unfinished_documents")
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def number(self) -> int:
        """Its id in addresses, the API and the audit log."""
        return self.first_id or self.pk


class Passage(models.Model):
    """A piece of a document, as a search ranks and returns it.

    Triggers keep the full-text index in step. A migration that remakes this table must add them again.
    """

    service = models.ForeignKey(Service, models.CASCADE, related_name="+")
    document = models.ForeignKey(Document, models.CASCADE, related_name="passages")
    text = models.TextField()
    # What is indexed: see functions_app.queries.search.words.
    heading_words = models.TextField()
    body_words = models.TextField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text[:50]
