"""What comes before the protocol: the origin, the key, the agent and the body."""

import asyncio

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from console.api.errors import CODES, RETRY_AFTER_SECONDS
from console.disconnects import until_client_leaves
from console.mcp.server import server
from console.mcp.visitors import Visitor, has_foreign_origin
from console.pages.errors import status_of
from functions_app.actions.calls import find_agent
from functions_app.actions.errors import ActionError, Unavailable
from functions_app.actions.key_actors import SERVICE_HEADER, calling_actor
from functions_app.limits import limits
from functions_app.runtime.heavy_work import make_way_for_json

_NO_KEY = "Send a valid API key, in the header Authorization: Bearer KEY."
_FOREIGN_ORIGIN = "The Origin header names another site. Send none, or the console's own address."


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    request = Request(scope, receive)
    if has_foreign_origin(request):
        return await _refusal(403, _FOREIGN_ORIGIN)(scope, receive, send)
    try:
        visitor = await _admit(request)
        if visitor is None:
            return await _refusal(401, _NO_KEY, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        # Read here, since the SDK's task group would wrap the error of an oversized body.
        body = await request.body()
    except Unavailable:
        return await _unavailable()(scope, receive, send)
    except ActionError as error:
        return await _refusal(status_of(error), str(error))(scope, receive, send)
    except ClientDisconnect:
        return None
    # The SDK parses it on the event loop.
    await make_way_for_json(visitor.actor.tenant, body)
    serving = _serve({**scope, "user": visitor}, body, _telling_of_outages(visitor, send))
    return await until_client_leaves(serving, receive)


async def _admit(request: Request) -> Visitor | None:
    """Gives None for a request without a valid key. Refuses one for a service or agent that it lacks."""
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    agent = request.scope["path"].removeprefix("/mcp/").removesuffix("/")
    if scheme.lower() != "bearer":
        return None
    actor = await calling_actor(key.strip(), service=request.headers.get(SERVICE_HEADER, "").strip())
    if actor is None:
        return None
    if actor.confirmed:
        await find_agent(actor, agent)
    return Visitor.of(request, actor, agent)


def _telling_of_outages(visitor: Visitor, send: Send) -> Send:
    """Sends a 503 in place of the SDK's answer to a request that met an outage, unless a stream has begun."""
    replaced = False

    async def telling(message: Message) -> None:
        nonlocal replaced
        if message["type"] == "http.response.start" and visitor.met_outage:
            replaced = True
            refusal = _unavailable()
            await send({**message, "status": refusal.status_code, "headers": refusal.raw_headers})
            await send({"type": "http.response.body", "body": refusal.body})
        if not replaced:
            await send(message)

    return telling


async def _serve(scope: Scope, body: bytes, send: Send) -> None:
    # A manager for each request needs no lifespan event, and its end cancels whatever the client left.
    manager = StreamableHTTPSessionManager(
        server,
        stateless=True,
        # A stream costs far more, and has nothing to carry unless the client asks for progress.
        json_response=b"progressToken" not in body,
        max_request_body_size=limits().request_bytes,
    )
    async with manager.run():
        await manager.handle_request(scope, _replaying(body), send)


def _replaying(body: bytes) -> Receive:
    """Gives the SDK the body that has already been read."""
    unread: asyncio.Queue[Message] = asyncio.Queue()
    unread.put_nowait({"type": "http.request", "body": body})
    return unread.get


def _unavailable() -> JSONResponse:
    return _refusal(503, str(Unavailable()), {"Retry-After": str(RETRY_AFTER_SECONDS)})


def _refusal(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse(
        {"error": {"code": CODES[status], "message": message}, "problems": []}, status, headers
    )
