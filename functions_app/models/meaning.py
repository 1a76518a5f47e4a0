"""Whether search by meaning is on, and the passages' vectors."""

from uuid import uuid4

from django.db import models

from functions_app.models.knowledge import Passage
from functions_app.models.services import Service


class SearchByMeaning(models.Model):
    """The platform's switch. There is one row while it is on, and none while it is off."""

    # New each time that it is turned on or tried again, which makes every process load the model.
    attempt = models.UUIDField(default=uuid4)
    # The model that a process tried last. The fingerprint is blank until one has loaded it.
    model = models.TextField(blank=True)
    fingerprint = models.CharField(max_length=16, blank=True)
    # Why a process cannot use its model.
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.model


class PassageVector(models.Model):
    """What one model made of a passage. A row never changes, so processes can keep it in memory."""

    # On PostgreSQL the migration adds a constraint that cascades. With Django's, deleting a passage would
    # fail if its vector were stored at that moment.
    passage = models.ForeignKey(
        Passage, models.CASCADE, related_name="vectors", db_constraint=False, db_index=False
    )
    service = models.ForeignKey(
        Service, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False
    )
    fingerprint = models.CharField(max_length=16)
    # The heading's vector and then the whole text's: see functions_app.queries.search.vectors.
    numbers = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["passage", "fingerprint"], name="one_vector")]
        indexes = [models.Index(fields=["service", "fingerprint", "id"], name="vectors_of_service")]

    def __str__(self) -> str:
        return self.fingerprint
