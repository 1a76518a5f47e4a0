"""Telling apart services, and agents, that share a name."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeVar

from django.db import models
from django.utils.functional import cached_property


class Named(models.Model):
    """A row with a `name` that others may share, and a `slug` that they may not."""

    name: Any
    slug: Any

    class Meta:
        abstract = True

    def peers(self) -> models.QuerySet[Any]:
        """Gives all those that it could be mistaken for, itself included."""
        raise NotImplementedError

    @cached_property
    def has_namesake(self) -> bool:
        return self.peers().filter(name__iexact=self.name).exclude(pk=self.pk).exists()

    @property
    def label(self) -> str:
        """The name to show, with the slug if another has that name too. For a list, see `labelled`."""
        if self.has_namesake:
            return f"{self.name} ({self.slug})"
        return str(self.name)


N = TypeVar("N", bound=Named)


def labelled(peers: Iterable[N]) -> list[N]:
    """Lists them with their labels worked out among themselves, which spares a query for each."""
    listed = list(peers)
    counts = Counter(peer.name.lower() for peer in listed)
    for peer in listed:
        peer.has_namesake = counts[peer.name.lower()] > 1
    return listed
