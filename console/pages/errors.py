"""Telling a browser that a request failed."""

from http import HTTPStatus

from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from console.links import link
from functions_app.actions.actors import Actor
from functions_app.actions.errors import ActionError, Conflict, Forbidden, NotFound, Unavailable

STATUSES = {Forbidden: 403, NotFound: 404, Conflict: 409, Unavailable: 503}
BAD_REQUESTS: dict[type[Exception], str] = {
    DisallowedHost: "The console does not answer to this address. Its operator can set AIRSCRIPT_PUBLIC_URL.",
    RequestDataTooBig: "That is more text than one request may carry. Upload it as a file, or split it.",
    TooManyFilesSent: "That is more files than one upload may carry. Send them in smaller batches.",
}


def status_of(error: ActionError) -> int:
    return STATUSES.get(type(error), 422)


def is_scripted(request: HttpRequest) -> bool:
    """Says whether htmx or the editor sent the request, from a page that stays open."""
    return "HX-Request" in request.headers


def error_response(request: HttpRequest, status: int, message: str) -> HttpResponse:
    """Answers with an error page, or with JSON for a script to show."""
    if is_scripted(request):
        return JsonResponse({"error": {"message": message}}, status=status)
    title = HTTPStatus(status).phrase.capitalize()
    # Without the request, so that it renders even when the database is what failed.
    context = {"title": title, "message": message, "way_on": _way_on(request, status)}
    return HttpResponse(render_to_string("error.html", context), status=status)


def _way_on(request: HttpRequest, status: int) -> tuple[str, str] | None:
    """Gives the label and the address of a page that is nearer to the user's task than the start page."""
    if status >= 500 and request.method == "GET":
        # A blank address is the page's own.
        return "Try again", ""
    actor: Actor | None = getattr(request, "actor", None)
    if actor is None:
        return None
    if actor.scope is None:
        return "Go to Platform", link(actor, "services")
    home = link(actor, "home")
    section, _, below = request.path.removeprefix(home).partition("/")
    if not below:
        return None
    return f"Go to {section.capitalize()}", f"{home}{section}/"


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = BAD_REQUESTS.get(type(exception), "That request made no sense.")
    if isinstance(exception, RequestDataTooBig | TooManyFilesSent):
        return error_response(request, 413, message)
    return error_response(request, 400, message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, 403, "You are not allowed to do that.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "This form has expired or came from another site. Sign in again, then send it once more."
    return error_response(request, 403, message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, 404, "There is nothing at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    return error_response(request, 500, "Something went wrong on the server. Its log has the details.")
