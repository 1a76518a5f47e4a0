"""Builds the API's error responses, which all have one shape."""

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
# The exceptions that are the request's fault, and that `refusal` answers.
REFUSALS = (ActionError, Http404, HttpError, SuspiciousOperation, ValidationError)
# Plainer words for those of pydantic's errors that would puzzle. No message repeats what was sent.
FAULTS = {
    "missing": "is required",
    "extra_forbidden": "is not a known field",
    "model_type": "should be a JSON object",
    "dict_type": "should be a JSON object",
}
MOST_FAULTS = 10
RETRY_AFTER_SECONDS = 5


def error_response(status: int, message: str, problems: Sequence[Problem] = ()) -> HttpResponse:
    body = {
        "error": {"code": CODES[status], "message": message},
        "problems": [problem.as_json() for problem in problems],
    }
    response = JsonResponse(body, status=status)
    if status == 503:
        response["Retry-After"] = RETRY_AFTER_SECONDS
    return response


def refusal(error: object) -> HttpResponse:
    """Builds the answer to one of REFUSALS."""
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
    """Puts one of pydantic's errors into a sentence that starts with the field's name."""
    source, *path = fault["loc"]
    if source == "body":
        # The first part is the name of the view's parameter.
        path = path[1:]
    subject = "The body"
    if path:
        field = ".".join(str(part) for part in path)
        subject = f"`{shorten(field, 80)}`"
    # pydantic's own messages have a subject of one word: "Input should be a valid integer".
    _, _, own_complaint = fault["msg"].partition(" ")
    complaint = FAULTS.get(fault["type"], own_complaint)
    return f"{subject} {complaint}."
