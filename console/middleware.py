"""What every page shares: its policy headers, time zone, sign-in, and the actor that its view receives."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast
from urllib.parse import unquote

from asgiref.sync import iscoroutinefunction
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from console.pages.erasing import Unconfirmed, question_response
from console.pages.errors import bad_request, error_response, is_scripted, status_of
from console.repeats import answer_once, page_id
from functions_app.actions.actors import Actor, platform_actor, service_actor
from functions_app.actions.errors import ActionError
from functions_app.actions.users import remember_service
from functions_app.models import Role, User
from functions_app.time_zones import zone_names

POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
# static/js/page.js writes it.
ZONE_COOKIE = "airscript_zone"

View = Callable[..., Any]


class BrowserMiddleware(MiddlewareMixin):
    """Refuses unknown hosts, sets the policy headers, and turns redirects into ones that htmx understands."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        try:
            request.get_host()
        except DisallowedHost as error:
            # Left to Django, this logs a traceback that names a setting which operators do not have.
            return bad_request(request, error)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if is_scripted(request) and response.status_code == 302:
            # htmx would follow the redirect itself and put one page inside another.
            redirect = HttpResponseClientRedirect(response["Location"])
            redirect.cookies = response.cookies
            response = redirect
        response.setdefault("Content-Security-Policy", POLICY)
        add_never_cache_headers(response)
        return response


class TimeZoneMiddleware(MiddlewareMixin):
    """Shows and reads times in the browser's zone, or in UTC if that is unknown."""

    def process_request(self, request: HttpRequest) -> None:
        name = unquote(request.COOKIES.get(ZONE_COOKIE, ""))
        # It stays active after the response, since a streamed page is rendered later.
        timezone.activate(name if name in zone_names() else "UTC")


class SignInMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: View) -> Any:
        if is_scripted(request):
            # A redirect would take the page, and what was typed on it, away.
            return error_response(request, 401, "You are signed out. What you typed is still here.")
        return super().handle_no_permission(request, view_func)


class ActorMiddleware(MiddlewareMixin):
    """Turns a route's `service`, a slug or None for the platform, into the view's `actor`.

    It also notes which service the user opened last.
    """

    def process_view(
        self, request: HttpRequest, view: View, args: tuple[object, ...], kwargs: dict[str, Any]
    ) -> HttpResponse | None:
        if "service" not in kwargs:
            return None
        slug = kwargs.pop("service")
        try:
            actor = _actor_for(cast(User, request.user), slug)
            kwargs["actor"] = actor
            request.actor = actor  # type: ignore[attr-defined]
            if request.method not in ("GET", "HEAD"):
                actor.require(Role.EDITOR)
        except ActionError as error:
            return self.process_exception(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, ActionError):
            return _refusal_response(request, error)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        actor: Actor | None = getattr(request, "actor", None)
        opened_a_page = request.method == "GET" and response.status_code == 200 and not is_scripted(request)
        if opened_a_page and actor and actor.user and actor.scope:
            remember_service(actor.user, actor.scope.slug)
        return response


class RepeatMiddleware(MiddlewareMixin):
    """Lets each form of a service or the platform do its work once. It comes last, as it calls the view."""

    def process_view(
        self, request: HttpRequest, view: View, args: tuple[object, ...], kwargs: dict[str, Any]
    ) -> HttpResponse | None:
        if "actor" not in kwargs or iscoroutinefunction(view) or not page_id(request):
            return None
        try:
            # In one step: a browser drops the first of two sendings, and Django then skips the later steps.
            return answer_once(request, kwargs["actor"], partial(view, request, *args, **kwargs))
        except ActionError as error:
            return _refusal_response(request, error)


def _actor_for(user: User, slug: str | None) -> Actor:
    if slug is None:
        return platform_actor(user)
    return service_actor(user, slug)


def _refusal_response(request: HttpRequest, error: ActionError) -> HttpResponse:
    if isinstance(error, Unconfirmed):
        return question_response(request, error)
    return error_response(request, status_of(error), str(error))
