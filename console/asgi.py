"""One port for three front doors: the API, MCP and the pages."""

import os

from django.conf import settings
from django.core.asgi import get_asgi_application

from console.body_limit import Application, Receive, Scope, Send, limit_bodies


def _front_doors() -> Application:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
    pages: Application = get_asgi_application()
    # These need Django set up. The URLconf is loaded now, so that the first call does not wait for it.
    from console import mcp
    from console.api import handler, urls  # noqa: F401

    api = handler.ApiHandler()
    doors: dict[str, Application] = {"api": api, "healthz": api, "mcp": mcp.application}

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        first_part = scope.get("path", "").removeprefix("/").partition("/")[0]
        await doors.get(first_part, pages)(scope, receive, send)

    return route


application = limit_bodies(_front_doors())
if settings.METRICS_TOKEN:
    from console.metrics import with_metrics

    application = with_metrics(application)
