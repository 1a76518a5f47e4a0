"""How a customised copy stands to its global."""

from dataclasses import dataclass

from django.db.models import Q, prefetch_related_objects

from functions_app.models import Function, Revision, Service
from functions_app.queries.catalogue import hidden_global, revisions_seen


@dataclass(frozen=True)
class Override:
    """A service's customised copy, and the global that it hides, as that service would run it."""

    copy: Function
    original: Function

    @property
    def base(self) -> Revision:
        """The global's latest revision whose changes the copy holds."""
        assert self.copy.based_on is not None
        return self.copy.based_on

    @property
    def behind(self) -> bool:
        """Says whether the global has changed since `base`.

        It goes by the text, since renaming a global back or bringing it back adds a revision too.
        """
        return self.base.as_pair(self.original.name) != self.original.pair

    @property
    def dismissed(self) -> bool:
        """Says whether the service chose not to take the global's latest revision."""
        return self.copy.dismissed_id == self.original.head_id

    @property
    def has_update(self) -> bool:
        return self.behind and not self.dismissed

    def missed(self) -> list[Revision]:
        """Lists the global's revisions since `base`, without the trials that came to nothing."""
        later = revisions_seen(self.copy.service, self.original).filter(number__gt=self.base.number)
        return list(later.filter(Q(is_released=True) | Q(pk=self.original.current.pk)))


def override_of(function: Function) -> Override | None:
    """Pairs the function with the global that it hides, if it is a copy of that global."""
    return override_given_global(function, hidden_global(function))


def override_given_global(function: Function, hidden: Function | None) -> Override | None:
    """Gives `override_of` the function, for a caller that has its `hidden_global` already."""
    if hidden is None or not function.is_copy_of(hidden):
        return None
    return Override(function, hidden)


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
    prefetch_related_objects([original for original in originals if original.trial_id], "trial__tried_in")
    overrides = []
    for namesake in namesakes_of(originals, scope=scope):
        override = override_given_global(namesake, _hidden_by(namesake, by_key[namesake.key]))
        if override:
            overrides.append(override)
    return overrides


def _hidden_by(namesake: Function, original: Function) -> Function | None:
    """Gives the global as the namesake's service has it. One that was looked up there is that already."""
    if original.trial is None:
        return original
    is_in_trial = namesake.service in original.trial_services
    if not (is_in_trial or original.is_released):
        return None
    return original.as_run(is_in_trial=is_in_trial)
