"""One port for three front doors: the API, MCP and the pages."""

import asyncio
import os

from django.conf import settings
from django.core.asgi import get_asgi_application

from console.body_limit import Application, Receive, Scope, Send, limit_bodies

# How long a server that stops waits for the tokens that are being renewed, and then for unrecorded runs.
DRAIN_SECONDS = 10
# How long it waits, before that, for the calls in the background. Those that need longer are interrupted.
BACKGROUND_SECONDS = 2


def _front_doors() -> Application:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
    pages: Application = get_asgi_application()
    # These need Django set up. The URLconf is loaded now, so that the first call does not wait for it.
    from console import mcp
    from console.api import handler

    api = handler.ApiHandler()
    doors: dict[str, Application] = {"api": api, "healthz": api, "mcp": mcp.application}

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        first_part = scope.get("path", "").removeprefix("/").partition("/")[0]
        await doors.get(first_part, pages)(scope, receive, send)

    return route


def _with_lifespan(inner: Application) -> Application:
    """Keeps house from the server's start to its end, and then writes the records that still wait."""
    from console.housekeeping import EMBEDDING, HEARTBEAT, JOBS, Housekeeping
    from functions_app.actions import ledger
    from functions_app.actions.access_tokens import finish_renewals
    from functions_app.actions.approvals import finish_approved
    from functions_app.actions.live_calls import interrupt_detached

    async def live(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            await inner(scope, receive, send)
            return
        await receive()
        housekeeping = Housekeeping(JOBS)
        housekeeping.start()
        heartbeat = Housekeeping([HEARTBEAT])
        heartbeat.start()
        embedding = Housekeeping([EMBEDDING])
        embedding.start()
        await send({"type": "lifespan.startup.complete"})
        # The server says this once its last call has been answered.
        await receive()
        await finish_approved()
        await interrupt_detached(after_seconds=BACKGROUND_SECONDS)
        await asyncio.to_thread(heartbeat.stop)
        await asyncio.to_thread(housekeeping.stop)
        await asyncio.to_thread(embedding.stop)
        await asyncio.to_thread(finish_renewals, seconds=DRAIN_SECONDS)
        await asyncio.to_thread(ledger.drain, seconds=DRAIN_SECONDS)
        await send({"type": "lifespan.shutdown.complete"})

    return live


application = limit_bodies(_front_doors())
if settings.METRICS_TOKEN:
    from console.metrics import with_metrics

    application = with_metrics(application)
application = _with_lifespan(application)
