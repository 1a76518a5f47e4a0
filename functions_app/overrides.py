"""How a customised copy stands to its global."""

from dataclasses import dataclass

from functions_app.catalogue import find_function
from functions_app.models import Function, Revision, Service


@dataclass(frozen=True)
class Override:
    copy: Function
    original: Function

    @property
    def base(self) -> Revision | None:
        """None when the service wrote its function before there was this global."""
        base = self.copy.based_on
        return base if base and base.function_id == self.original.pk else None

    @property
    def behind(self) -> bool:
        return self.copy.based_on_id != self.original.head_id and self.base is not None

    @property
    def dismissed(self) -> bool:
        return self.copy.dismissed_id == self.original.head_id

    @property
    def has_update(self) -> bool:
        return self.behind and not self.dismissed

    def missed(self) -> list[Revision]:
        return list(self.original.revisions.filter(number__gt=self.base.number)) if self.base else []


def override_of(function: Function) -> Override | None:
    original = None if function.is_global else find_function(None, function.name)
    return Override(function, original) if original else None


def overrides_of(originals: list[Function], *, scope: Service | None = None) -> list[Override]:
    """In one service, or in all."""
    by_key = {original.key: original for original in originals}
    copies = Function.objects.filter(key__in=by_key, service__isnull=False, deleted_at=None)
    copies = copies.filter(service=scope) if scope else copies
    copies = copies.select_related("service", "based_on").order_by("service__name")
    return [Override(copy, by_key[copy.key]) for copy in copies]


def global_within(function: Function | None, number: int) -> Revision | None:
    """The global revision whose changes are in the text that was opened as revision `number`."""
    if function is None:
        return None
    if not function.is_global and (own := function.revisions.filter(number=number).first()):
        return own.based_on if function.based_on_id else None
    original = find_function(None, function.name)
    return original.revisions.filter(number=number).first() if original else None
