"""AirScript functions and libraries, and their immutable revisions."""

from typing import Any

from django.db import models

from functions_app.airscript.scanner import VariableUse
from functions_app.formats.function.kinds import Kind, kind_of
from functions_app.formats.function.pair import Pair
from functions_app.models.services import Service


class Function(models.Model):
    """An AirScript function or library, of one service or global. Its text is in its revisions."""

    # None for a global function.
    service = models.ForeignKey(Service, models.CASCADE, null=True, related_name="functions")
    name = models.CharField(max_length=64)
    # The name in lower case: names are unique, and override each other, whatever their case.
    key = models.CharField(max_length=64)
    # None only while the first revision is being written.
    head = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")
    # The global revision whose changes its text holds, if it was copied from a global.
    based_on = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")
    # For a customised copy, a later global revision that its service chose not to take.
    dismissed = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")
    # For a global that came with the product, the name that it came under.
    bundled_as = models.CharField(max_length=64, blank=True)
    # A deleted function keeps its revisions.
    deleted_at = models.DateTimeField(null=True)
    # Where agents had it when it was deleted: a list of {agent, step, position}.
    detached = models.JSONField(default=list)

    class Meta:
        ordering = ["key"]
        constraints = [
            models.UniqueConstraint(
                fields=["service", "key"], condition=models.Q(deleted_at=None), name="one_name_in_a_service"
            ),
            models.UniqueConstraint(
                fields=["key"], condition=models.Q(service=None, deleted_at=None), name="one_global_name"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def kind(self) -> Kind:
        return kind_of(self.name)

    @property
    def bare_name(self) -> str:
        """Its name without its kind's prefix: `crm` for `lib.crm`."""
        return self.kind.bare(self.name)

    @property
    def is_global(self) -> bool:
        return self.service_id is None

    @property
    def current(self) -> "Revision":
        """The newest revision: `head`, which a stored function always has."""
        assert self.head is not None
        return self.head

    @property
    def pair(self) -> Pair:
        return self.current.as_pair(self.name)

    def is_copy_of(self, original: "Function") -> bool:
        """Says whether its text came from that global, whatever the two are called now."""
        return self.based_on is not None and self.based_on.function_id == original.pk


class BaseRevision(models.Model):
    """What the revisions of functions and of functions.yaml files share. None ever changes."""

    number = models.PositiveIntegerField()
    # Blank when the revision came with the product.
    author = models.CharField(max_length=254, blank=True)
    note = models.CharField(max_length=500, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["-number"]

    def __str__(self) -> str:
        return f"revision {self.number}"

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            raise TypeError("A revision never changes: add a new one.")
        super().save(**options)


class Revision(BaseRevision):
    """One saved text of a function: its code, its definition and its tests."""

    function = models.ForeignKey(Function, models.CASCADE, related_name="revisions")
    # Its function's key at the time. No number is given twice under one key.
    key = models.CharField(max_length=64, db_index=True)
    code = models.TextField()
    definition = models.TextField()
    # Blank when it has no saved tests.
    tests = models.TextField(blank=True, default="")
    # Its function's `based_on` at the time, which comes back when this revision is restored.
    based_on = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    # It took the global's place in its service: the first customisation, or the first after a reset.
    starts_copy = models.BooleanField(default=False)
    # Read from the two files when they were saved, so that lists need not parse them.
    description = models.TextField()
    # For code that imports libraries they may be others by now, or in a service: see `scanned_uses`.
    variables = models.JSONField(default=list)
    # The libraries that its code itself imports, with spaces between: `crm dates`.
    imports = models.TextField(blank=True, default="", db_default="")

    class Meta(BaseRevision.Meta):
        constraints = [models.UniqueConstraint(fields=["function", "number"], name="one_revision_number")]

    def as_pair(self, name: str) -> Pair:
        return Pair(name, self.code, self.definition, self.tests)

    @property
    def global_within(self) -> "Revision | None":
        """The global revision whose changes this text holds: itself, if it is a global's."""
        if self.function.is_global:
            return self
        return self.based_on

    @property
    def variable_uses(self) -> list[VariableUse]:
        return [VariableUse(**use) for use in self.variables]
