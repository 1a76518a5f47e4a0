"""Presenting audit entries: what changed, what the subject is called now, and where it is."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from django.db.models import Model
from django.urls import reverse

from console.pages.settings.audit_actions import in_words
from functions_app.actions.variable_audit import OWNER_NAMES
from functions_app.json_types import Json
from functions_app.models import Agent, AuditEntry, Document, Function, Service
from functions_app.queries.audit import subjects_of
from functions_app.queries.catalogue import find_function

# By kind of entry, the page that lists or holds its subject.
SERVICE_PAGES = {
    "member": "members",
    "invitation": "members",
    "key": "keys",
    "bundle": "bundle",
    "alerts": "alerts",
    "store": "store",
    "privacy": "privacy",
}
AGENT_PAGES = {"agent": "agent", "variable": "variables", "connection": "integrations"}
PLATFORM_PAGES = {"playground_model": "model", "search_by_meaning": "search_by_meaning", "vault": "vault"}
ACCOUNT_KINDS = {"user", "password", "two_factor", "single_sign_on"}


class Row(NamedTuple):
    entry: AuditEntry
    action: str
    details: str
    # None when the subject is gone.
    url: str | None
    # The subject's name today, unless the entry says it already.
    name_now: str | None


def rows_of(entries: Sequence[AuditEntry]) -> Iterator[Row]:
    subjects = subjects_of(entries)
    for entry in entries:
        subject = subjects.get(entry.pk)
        action = in_words(entry.action)
        yield Row(entry, action, _details(entry.detail), _url(entry, subject), _name_now(entry, subject))


def _name_now(entry: AuditEntry, subject: Model | None) -> str | None:
    if isinstance(subject, Agent | Service):
        # The entry has the slug, which a rename leaves as it is.
        return subject.name
    if subject is None or str(subject) in (entry.subject, entry.detail.get("new_name")):
        return None
    return f"now {subject}"


def _url(entry: AuditEntry, subject: Model | None) -> str | None:
    if entry.kind in ACCOUNT_KINDS:
        return reverse("platform:users", query={"q": entry.subject})
    if entry.kind in PLATFORM_PAGES:
        return reverse(f"platform:{PLATFORM_PAGES[entry.kind]}")
    if entry.kind == "bundle" and entry.service is None:
        return _page(None, "functions")
    if entry.kind in SERVICE_PAGES:
        return _page(entry.service, SERVICE_PAGES[entry.kind])
    if entry.kind == "approval":
        return _page(entry.service, "approval", entry.detail["approval"])
    if entry.kind == "variable" and entry.subject.partition("/")[0] in OWNER_NAMES.values():
        return _page(entry.service, "shared_variables")
    match subject:
        case Function():
            return _function_url(subject, entry.service)
        case Agent():
            return _page(entry.service, AGENT_PAGES[entry.kind], subject.slug)
        case Document():
            return _page(entry.service, "document", subject.number)
        case Service():
            return _page(subject, "functions")
    return None


def _function_url(function: Function, scope: Service | None) -> str | None:
    scope_id = scope.pk if scope else None
    is_own = function.service_id == scope_id
    if function.deleted_at and is_own:
        return _page(scope, f"deleted_{function.kind.section}")
    if function.deleted_at:
        return None
    # In a service, a global's name may lead to a function of the service's own.
    if is_own or find_function(scope, function.name) == function:
        return _page(scope, "editor", function.name)
    return None


def _page(scope: Service | None, page: str, *args: object) -> str:
    if scope is None:
        return reverse(f"platform:{page}", args=args)
    return reverse(f"service:{page}", args=(scope.slug, *args))


def _details(detail: Mapping[str, Json]) -> str:
    """Lists the details by name, with `old_x` and `x` as one change."""
    parts = []
    for name, value in sorted(detail.items()):
        if name.startswith("old_") and name.removeprefix("old_") in detail:
            continue
        old = detail.get(f"old_{name}", value)
        text = _text(value)
        if old != value:
            text = f"{_text(old)} → {text}"
        parts.append(f"{name.replace('_', ' ')}: {text}")
    return " · ".join(parts)


def _text(value: Json) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case list():
            return ", ".join(map(_text, value)) or "none"
        case str():
            return value or "none"
    return json.dumps(value, ensure_ascii=False)
