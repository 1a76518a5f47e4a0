"""The sidebar, and where signing in leads."""

from typing import Any, cast

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from console.links import link
from console.pages.platform.vault import lacks_a_key
from functions_app.actions.actors import Actor, services_of
from functions_app.models import Service, User
from functions_app.models.names import labelled
from functions_app.queries.approvals import with_approval_counts
from functions_app.queries.prompts import with_prompt_use

# A service's page, with its label and icon.
SECTIONS = [
    ("functions", "Functions", "code-bracket"),
    ("agents", "Agents", "chat-bubble-left-right"),
    ("prompts", "Prompts", "document-text"),
    ("shared_variables", "Variables", "variable"),
    ("knowledge", "Knowledge", "book-open"),
    ("runs", "Runs", "queue-list"),
    ("approvals", "Approvals", "hand-raised"),
    ("settings", "Settings", "cog-6-tooth"),
]


def navigation(request: HttpRequest) -> dict[str, Any]:
    """Adds to every template's context what the frame around a page needs."""
    actor = getattr(request, "actor", None)
    # Functions, so that only the templates that show these pay for their queries.
    return {
        "actor": actor,
        "has_public_url": bool(settings.PUBLIC_URL),
        "load_sidebar": lambda: _sidebar(request),
        "vault_lacks_a_key": lambda: lacks_a_key(actor),
    }


def _sidebar(request: HttpRequest) -> dict[str, Any]:
    user = cast(User, request.user)
    services = labelled(with_prompt_use(with_approval_counts(services_of(user))))
    service = _current_service(request, services)
    entries = []
    if service:
        entries += _service_entries(request, service)
    if user.is_platform_admin:
        entries.append((reverse("platform:services"), "Platform", "server-stack", 0))
    marked = [(url, label, icon, count, request.path.startswith(url)) for url, label, icon, count in entries]
    return {"services": services, "service": service, "entries": marked}


def _service_entries(request: HttpRequest, service: Any) -> list[tuple[str, str, str, int]]:
    """Gives each section's address, label, icon and count. The service is one of `_sidebar`'s."""
    # These stay out of sight until they are used, or until a link leads to them.
    in_use = {"prompts": service.has_prompts, "approvals": service.has_approvals}
    counts = {"approvals": service.waiting_approvals}
    entries = []
    for page, label, icon in SECTIONS:
        url = reverse(f"service:{page}", args=[service.slug])
        if in_use.get(page, True) or request.path.startswith(url):
            entries.append((url, label, icon, counts.get(page, 0)))
    return entries


def _current_service(request: HttpRequest, services: list[Service]) -> Service | None:
    """Picks the page's own service, else the one that its tab showed before, else the last one opened."""
    if not services:
        return None
    user = cast(User, request.user)
    by_slug = {service.slug: service for service in services}
    for slug in (_slug_of_page(request), _slug_of_tab(request, user), user.last_service):
        if slug in by_slug:
            return by_slug[slug]
    return services[0]


def _slug_of_page(request: HttpRequest) -> str:
    actor: Actor | None = getattr(request, "actor", None)
    if actor is None or actor.scope is None:
        return ""
    return actor.scope.slug


def _slug_of_tab(request: HttpRequest, user: User) -> str:
    # From static/js/tab-service.js. It names the user, since someone else may have signed in since.
    user_id, _, slug = request.COOKIES.get("airscript_tab", "").partition(":")
    if user_id != str(user.pk):
        return ""
    return slug


def home(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if service := _current_service(request, list(services_of(user))):
        return redirect("service:functions", service.slug)
    if user.is_platform_admin:
        return redirect("platform:services")
    return render(request, "no_service.html")


def service_home(request: HttpRequest, actor: Actor) -> HttpResponse:
    return redirect(link(actor, "functions"))


def settings_home(request: HttpRequest, actor: Actor) -> HttpResponse:
    return redirect(link(actor, "members"))
