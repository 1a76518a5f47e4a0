"""Serves the API without the pages' middleware, and without Django's thread for each request."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from inspect import iscoroutinefunction
from io import BytesIO
from typing import Any

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.db import OperationalError, close_old_connections
from django.http import HttpRequest, HttpResponseBase
from django.urls import resolve
from django.utils.functional import cached_property
from starlette.requests import ClientDisconnect, Request

from console.api.errors import REFUSALS, error_response, refusal
from console.body_limit import Scope
from console.disconnects import until_client_leaves
from functions_app.actions.errors import Invalid, Unavailable

URLCONF = "console.api.urls"
logger = logging.getLogger(__name__)
# The routes that manage a service are sync views, and run on these threads. The routes that call
# functions are async, so however slow management is, it holds up no call. For that, these and the
# threads that keep a PostgreSQL connection must leave two of the pool free: see console/databases.py.
_management = ThreadPoolExecutor(max_workers=7, thread_name_prefix="management")


class ApiHandler(ASGIHandler):
    def load_middleware(self, is_async: bool = False) -> None:
        """Loads none: a request with a key needs no session, CSRF token or host check."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        with suppress(ClientDisconnect):
            body = await Request(scope, receive).body()
            await until_client_leaves(self._serve(scope, body, send), receive)

    async def _serve(self, scope: Scope, body: bytes, send: Any) -> None:
        try:
            response = await _dispatch(_request(scope, body))
        except REFUSALS as error:
            response = refusal(error)
        except Exception:
            logger.exception("%s %r failed", scope["method"], scope["path"])
            response = error_response(500, "Something went wrong on the server. Its log has the details.")
        response["Cache-Control"] = "no-store"
        response["X-Content-Type-Options"] = "nosniff"
        if content := getattr(response, "content", None):
            response["Content-Length"] = len(content)
        await self.send_response(response, send)


class _Request(ASGIRequest):
    @cached_property
    def body(self) -> bytes:
        """The whole body, without Django's size limit: `limit_bodies` has applied this route's own."""
        return self.read()


def _request(scope: Scope, body: bytes) -> HttpRequest:
    if "\0" in scope["path"] or b"%00" in scope["query_string"]:
        raise Invalid("The address holds a character that is not text (NUL).")
    # Every body is JSON, whatever type and charset it claims.
    headers = [(name, value) for name, value in scope["headers"] if name != b"content-type"]
    try:
        return _Request({**scope, "headers": headers}, BytesIO(body))
    except UnicodeDecodeError:
        raise Invalid("The address is not UTF-8 text.") from None


async def _dispatch(request: HttpRequest) -> HttpResponseBase:
    request.resolver_match = resolve(request.path_info, URLCONF)
    view, _, parameters = request.resolver_match
    response: HttpResponseBase
    if iscoroutinefunction(view):
        response = await view(request, **parameters)
    else:
        response = await _manage(view, request, parameters)
    if response.status_code == 405:
        allowed = response["Allow"]
        response = error_response(405, f"This route takes only {allowed}.")
        response["Allow"] = allowed
    return response


@sync_to_async(thread_sensitive=False, executor=_management)
def _manage(
    view: Callable[..., HttpResponseBase], request: HttpRequest, parameters: dict[str, Any]
) -> HttpResponseBase:
    try:
        return view(request, **parameters)
    except OperationalError as error:
        logger.warning("The database is failing %s %r: %s", request.method, request.path, error)
        raise Unavailable from None
    finally:
        close_old_connections()
