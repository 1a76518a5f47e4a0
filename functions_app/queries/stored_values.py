"""Finding entries of a service's store, and how much of its limit they take."""

import json
import re
from dataclasses import dataclass

from django.db import connection
from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from functions_app.models import Service, StoredValue
from functions_app.models.store import StoreTotal
from functions_app.queries.callers import keys_of_caller
from functions_app.runtime.callers import caller_key


@dataclass(frozen=True)
class Match:
    """Which entries are meant. A blank part narrows nothing."""

    # A part of the key, the caller or the value, in any case.
    search: str = ""
    scope: str = ""
    # The slug of the agent whose own scope they are in.
    agent: str = ""
    key: str = ""
    caller: str = ""


def kept_values(service: Service) -> QuerySet[StoredValue]:
    """Gives the entries that have not expired, the one that was set last first."""
    values = service.stored_values.exclude(expires_at__lte=timezone.now())
    return values.prefetch_related("agent").order_by("-pk")


def matching_values(service: Service, match: Match) -> QuerySet[StoredValue]:
    values = kept_values(service)
    if match.search.strip():
        values = values.filter(_holding(match.search.strip()))
    if match.scope:
        values = values.filter(scope=match.scope)
    if match.agent:
        values = values.filter(agent__slug=match.agent)
    if match.key:
        values = values.filter(key=match.key)
    if match.caller:
        values = values.filter(scope=StoredValue.Scope.CALLER)
        values = values.filter(owner__in=keys_of_caller(values, match.caller))
    return values


def _holding(text: str) -> Q:
    escaped = json.dumps(text, ensure_ascii=False)[1:-1]
    in_caller = Q(scope=StoredValue.Scope.CALLER) & _in_any_case("owner", caller_key(text))
    found = _in_any_case("key", text) | in_caller | _in_any_case("value", text)
    if escaped != text:
        found |= _in_any_case("value", escaped)
    return found


def _in_any_case(field: str, text: str) -> Q:
    # SQLite's LIKE knows the cases of A to Z alone. Its regular expressions are Python's, and slower.
    if connection.vendor == "sqlite" and not text.isascii():
        return Q((f"{field}__iregex", re.escape(text)))
    return Q((f"{field}__icontains", text))


def bytes_used(service: Service) -> int:
    """Gives the service's total, without the expired values, which make way for any write."""
    total = StoreTotal.objects.filter(service=service).values_list("size", flat=True).first() or 0
    expired = service.stored_values.filter(expires_at__lte=timezone.now())
    expired_size: int = expired.aggregate(size=Sum("size", default=0))["size"]
    return max(total - expired_size, 0)
