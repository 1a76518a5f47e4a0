"""The sidebar, and where signing in leads."""

from typing import Any, cast

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from console.links import link
from console.pages.platform.vault import lacks_a_key
from functions_app.actions.actors import Actor, services_of
from functions_app.models import Service, User
from functions_app.models.names import labelled

# A service's page, with its label and icon.
SECTIONS = [
    ("functions", "Functions", "code-bracket"),
    ("agents", "Agents", "chat-bubble-left-right"),
    ("knowledge", "Knowledge", "book-open"),
    ("runs", "Runs", "queue-list"),
    ("settings", "Settings", "cog-6-tooth"),
]


def navigation(request: HttpRequest) -> dict[str, Any]:
    actor = getattr(request, "actor", None)
    # Functions, so that only the templates that show these pay for their queries.
    return {
        "actor": actor,
        "load_sidebar": lambda: _sidebar(request),
        "vault_lacks_a_key": lambda: lacks_a_key(actor),
    }


def _sidebar(request: HttpRequest) -> dict[str, Any]:
    user = cast(User, request.user)
    services = labelled(services_of(user))
    service = _current_service(request, services)
    entries = [
        (reverse(f"service:{page}", args=[service.slug]), label, icon)
        for page, label, icon in SECTIONS
        if service
    ]
    if user.is_platform_admin:
        entries.append((reverse("platform:services"), "Platform", "server-stack"))
    marked = [(url, label, icon, request.path.startswith(url)) for url, label, icon in entries]
    return {"services": services, "service": service, "entries": marked}


def _current_service(request: HttpRequest, services: list[Service]) -> Service | None:
    """Picks the page's own service, else the one that its tab showed before, else the last one opened."""
    user = cast(User, request.user)
    actor: Actor | None = getattr(request, "actor", None)
    own = actor.scope.slug if actor and actor.scope else ""
    # From static/js/tab-service.js. It names the user, since someone else may have signed in since.
    tab_user, _, in_tab = request.COOKIES.get("airscript_tab", "").partition(":")
    wanted = [own, in_tab if tab_user == str(user.pk) else "", user.last_service]
    by_slug = {service.slug: service for service in services}
    found = [by_slug[slug] for slug in wanted if slug in by_slug]
    return next(iter(found + services), None)


def home(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if service := _current_service(request, list(services_of(user))):
        return redirect("service:functions", service.slug)
    return redirect("platform:services") if user.is_platform_admin else render(request, "no_service.html")


def service_home(request: HttpRequest, actor: Actor) -> HttpResponse:
    return redirect(link(actor, "functions"))


def settings_home(request: HttpRequest, actor: Actor) -> HttpResponse:
    return redirect(link(actor, "members"))
