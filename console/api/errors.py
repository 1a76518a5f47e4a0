"""The one shape in which the API says no."""

from collections.abc import Sequence
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.http import Http404, HttpResponse, JsonResponse
from ninja.errors import AuthenticationError, HttpError, ValidationError

from console.pages.errors import status_of
from functions_app.actions.errors import ActionError
from functions_app.formats.schema.structure import shorten
from functions_app.problems import Problem

CODES = {
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    413: "too_large",
    422: "invalid",
    500: "server_error",
    503: "unavailable",
}
REFUSALS = (ActionError, Http404, HttpError, SuspiciousOperation, ValidationError)
# Where pydantic's own words would puzzle. Neither these nor its own repeat what was sent.
FAULTS = {
    "missing": "is required",
    "extra_forbidden": "is not a known field",
    "model_type": "should be a JSON object",
    "dict_type": "should be a JSON object",
}
MOST_FAULTS = 10


def error_response(status: int, message: str, problems: Sequence[Problem] = ()) -> HttpResponse:
    error = {"code": CODES[status], "message": message}
    return JsonResponse({"error": error, "problems": [each.as_json() for each in problems]}, status=status)


def refusal(error: object) -> HttpResponse:
    """The answer to one of REFUSALS."""
    match error:
        case ActionError():
            return error_response(status_of(error), str(error), error.problems)
        case AuthenticationError():
            response = error_response(401, "Send a valid API key in the header `Authorization: Bearer KEY`.")
            response["WWW-Authenticate"] = "Bearer"
            return response
        case Http404():
            return error_response(404, "There is no such route. They are listed at /api/v1/docs.")
        case ValidationError():
            return error_response(422, " ".join(map(_explain, error.errors[:MOST_FAULTS])))
        case HttpError(__cause__=ActionError() as reason):
            # ninja wraps whatever the body's parser raises.
            return refusal(reason)
    return error_response(422, "This request cannot be read. Check its address, headers and body.")


def _explain(fault: dict[str, Any]) -> str:
    source, *path = fault["loc"]
    if source == "body":
        # The first part is the name of the view's parameter.
        path = path[1:]
    subject = f"`{shorten('.'.join(map(str, path)), 80)}`" if path else "The body"
    message = FAULTS.get(fault["type"]) or fault["msg"].partition(" ")[2]
    return f"{subject} {message}."
