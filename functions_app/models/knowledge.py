"""A service's documents, and the passages that a search ranks."""

from django.db import models

from functions_app.models.services import Service


class Document(models.Model):
    service = models.ForeignKey(Service, models.CASCADE, related_name="documents")
    title = models.CharField(max_length=200)
    url = models.CharField(max_length=2000, blank=True)
    text = models.TextField()
    # The length of `text`, or 0 while the document is being added or deleted.
    characters = models.PositiveIntegerField()
    added_by = models.CharField(max_length=254)
    added_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title


class Passage(models.Model):
    """A piece of a document, as a search ranks and returns it.

    Triggers keep the full-text index in step. A migration that remakes this table must add them again.
    """

    service = models.ForeignKey(Service, models.CASCADE, related_name="+")
    document = models.ForeignKey(Document, models.CASCADE, related_name="passages")
    text = models.TextField()
    # What is indexed: see functions_app.queries.search.
    heading_words = models.TextField()
    body_words = models.TextField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text[:50]
