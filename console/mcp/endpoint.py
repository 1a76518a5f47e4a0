"""What comes before the protocol: the key, the agent and the body."""

import asyncio

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from console.disconnects import until_client_leaves
from console.mcp.server import Visitor, server
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.actions.errors import NotFound
from functions_app.actions.keys import key_actor
from functions_app.database import in_database
from functions_app.limits import limits
from functions_app.queries.toolbox import kept_toolbox

_NO_KEY = "Send a valid API key, in the header Authorization: Bearer KEY."


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    request = Request(scope, receive)
    try:
        visitor = await _admit(request)
        if visitor is None:
            refusal = _refusal(401, "unauthorized", _NO_KEY, {"WWW-Authenticate": "Bearer"})
            return await refusal(scope, receive, send)
        # Read here, since the SDK's task group would wrap the error of an oversized body.
        body = await request.body()
    except NotFound as error:
        return await _refusal(404, "not_found", str(error))(scope, receive, send)
    except ClientDisconnect:
        return None
    return await until_client_leaves(_serve({**scope, "user": visitor}, body, send), receive)


async def _admit(request: Request) -> Visitor | None:
    """Gives None for a request without a valid key. Raises NotFound for an unknown agent."""
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    agent = request.scope["path"].removeprefix("/mcp/").removesuffix("/")
    if scheme.lower() != "bearer":
        return None
    actor = await in_database(_actor_for, key.strip(), agent)
    if actor is None:
        return None
    return Visitor(actor, agent, _header(request, "x-conversation-id"), _header(request, "x-caller"))


def _actor_for(key: str, agent: str) -> Actor | None:
    actor = key_actor(key)
    # A toolbox in memory shows that the agent exists, without a query.
    if actor and not kept_toolbox(actor.service, agent):
        get_agent(actor, agent)
    return actor


def _header(request: Request, name: str) -> str | None:
    # As UTF-8, so that an id names the same conversation here and in the API's JSON.
    return request.headers.get(name, "").encode("latin-1").decode(errors="replace") or None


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


def _refusal(status: int, code: str, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": {"code": code, "message": message}, "problems": []}, status, headers)
