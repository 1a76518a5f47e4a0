"""AirScript functions and libraries, and their immutable revisions."""

from copy import copy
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
    # None only while the first revision is being written. A global's is its released revision or, if it
    # has never had one, its trial.
    head = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")
    # A global's later revision, which the services in its `tried_in` run in place of `head`.
    trial = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")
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

    # Set by `as_run`.
    is_a_services_view = False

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

    def save(self, **options: Any) -> None:
        if self.is_a_services_view:
            raise TypeError(
                "This is a global as one service runs it. Look it up on the platform to change it."
            )
        super().save(**options)

    def as_run(self, *, is_in_trial: bool) -> "Function":
        """Gives a global as a service has it: `head` is what runs there, and there is no `trial`."""
        view = copy(self)
        if is_in_trial:
            view.head = self.trial
        view.trial = None
        view.is_a_services_view = True
        return view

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
        """The revision that runs: `head`, which a stored function always has."""
        assert self.head is not None
        return self.head

    @property
    def newest(self) -> "Revision":
        """The revision that an edit starts from: on the platform a global's trial, and otherwise `head`."""
        return self.trial or self.current

    @property
    def newest_pair(self) -> Pair:
        return self.newest.as_pair(self.name)

    @property
    def is_released(self) -> bool:
        """Says whether `head` is more than a trial."""
        return self.head is not None and self.head.is_released

    @property
    def trial_services(self) -> list[Service]:
        if self.trial is None:
            return []
        return list(self.trial.tried_in.all())

    @property
    def pair(self) -> Pair:
        return self.current.as_pair(self.name)

    def is_copy_of(self, original: "Function") -> bool:
        """Says whether its text came from that global, whatever the two are called now."""
        return self.based_on is not None and self.based_on.function_id == original.pk


class BaseRevision(models.Model):
    """What the revisions of functions and of functions.yaml files share. No text ever changes."""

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
    # False for a global's trial until it is released, and for good if it is withdrawn or replaced.
    is_released = models.BooleanField(default=True, db_default=True)
    # The services that were given it as a trial. Unless it is released, no other may see it.
    tried_in = models.ManyToManyField(Service, related_name="tried_revisions")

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
