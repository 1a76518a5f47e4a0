"""Authenticates a request by its API key, and gives the actor that the key stands for."""

from django.http import HttpRequest
from ninja.security import HttpBearer

from console.api.bodies import parse_ahead
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Forbidden
from functions_app.actions.key_actors import SERVICE_HEADER, calling_actor, key_actor, platform_key_actor
from functions_app.models import Role


class KeyedRequest(HttpRequest):
    auth: Actor


class AnyKey(HttpBearer):
    """Lets in a key of any scope, for the async routes. It does not wait for management's threads."""

    openapi_description = "A key with the scope `call` or `manage`, or a platform key with `X-Service`."

    async def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        actor = await calling_actor(token.strip(), service=_named_service(request))
        if actor is not None:
            # The last moment to await anything before the route parses its body.
            await parse_ahead(request, actor.tenant)
        return actor


class ManageKey(HttpBearer):
    openapi_description = "A key with the scope `manage`, or a platform key with `X-Service`."

    def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        return _managing(key_actor(token.strip(), service=_named_service(request)))


class AsyncManageKey(AnyKey):
    """Does what ManageKey does, for an async route."""

    openapi_description = ManageKey.openapi_description

    async def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        return _managing(await super().authenticate(request, token))


class PlatformKey(HttpBearer):
    """Lets in a platform key, as an actor without a service."""

    openapi_description = "A platform key."

    def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        return platform_key_actor(token.strip())


def _managing(actor: Actor | None) -> Actor | None:
    if actor and actor.role < Role.VIEWER:
        raise Forbidden("This needs a key with the scope `manage`, and yours has the scope `call`.")
    return actor


def _named_service(request: HttpRequest) -> str:
    return request.headers.get(SERVICE_HEADER, "").strip()
