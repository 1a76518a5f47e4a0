"""How a customised copy stands to its global."""

from dataclasses import dataclass

from functions_app.models import Function, Revision, Service
from functions_app.queries.catalogue import hidden_global


@dataclass(frozen=True)
class Override:
    copy: Function
    original: Function

    @property
    def base(self) -> Revision:
        """The global's latest revision whose changes the copy holds."""
        assert self.copy.based_on is not None
        return self.copy.based_on

    @property
    def behind(self) -> bool:
        """Goes by the text, since renaming a global back or bringing it back adds a revision too."""
        return self.base.as_pair(self.original.name) != self.original.pair

    @property
    def dismissed(self) -> bool:
        return self.copy.dismissed_id == self.original.head_id

    @property
    def has_update(self) -> bool:
        return self.behind and not self.dismissed

    def missed(self) -> list[Revision]:
        return list(self.original.revisions.filter(number__gt=self.base.number))


def override_of(function: Function) -> Override | None:
    original = hidden_global(function)
    if original is None or not function.is_copy_of(original):
        return None
    return Override(function, original)


def namesakes_of(originals: list[Function], *, scope: Service | None = None) -> list[Function]:
    """Lists the functions that win over these globals, copies or not: in one service, or in all."""
    keys = [original.key for original in originals]
    found = Function.objects.filter(key__in=keys, service__isnull=False, deleted_at=None)
    if scope:
        found = found.filter(service=scope)
    return list(found.select_related("service", "based_on").order_by("service__name"))


def overrides_of(originals: list[Function], *, scope: Service | None = None) -> list[Override]:
    """Lists the customised copies of these globals: in one service, or in all."""
    by_key = {original.key: original for original in originals}
    namesakes = namesakes_of(originals, scope=scope)
    return [Override(each, by_key[each.key]) for each in namesakes if each.is_copy_of(by_key[each.key])]
