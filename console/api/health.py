"""/healthz, which tells load balancers and monitors whether calls can be served and recorded."""

import asyncio
import shutil

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe

from console.api.errors import error_response
from functions_app.actions import key_actors, ledger
from functions_app.actions.errors import Unavailable
from functions_app.limits import MB

PATIENCE_SECONDS = 2
LEAST_FREE_BYTES = 1 * MB


@require_safe
async def health(request: HttpRequest) -> HttpResponse:
    if _is_disk_full():
        return error_response(503, "The disk that holds the database is full.")
    try:
        await asyncio.gather(
            key_actors.probe(seconds=PATIENCE_SECONDS), ledger.probe(seconds=PATIENCE_SECONDS)
        )
    except Unavailable:
        return error_response(503, "The database does not answer, or cannot be written.")
    return JsonResponse({"ok": True})


def _is_disk_full() -> bool:
    """Asks the disk itself, since SQLite can go on making small writes in the room that it already has."""
    return connection.vendor == "sqlite" and shutil.disk_usage(settings.DATA_DIR).free < LEAST_FREE_BYTES
