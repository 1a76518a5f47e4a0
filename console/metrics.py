"""Prometheus metrics at /metrics. Each worker counts in files of its own, and a scrape adds them up."""

import asyncio
import os
from contextlib import suppress
from hmac import compare_digest
from pathlib import Path

from django.conf import settings
from django.db import Error
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Counter, Gauge, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead
from prometheus_client.registry import Collector
from starlette.responses import PlainTextResponse, Response

from console.body_limit import Application, Event, Receive, Scope, Send
from functions_app.database import in_database
from vault.status import secrets_without_key

DOORS = ("api", "mcp", "healthz", "static")

_responses = Counter("airscript_responses", "HTTP responses.", ["door", "status"], registry=None)
_under_way = Gauge(
    "airscript_requests_under_way", "Open requests.", ["door"], multiprocess_mode="livesum", registry=None
)


def with_metrics(application: Application) -> Application:
    """Wraps the application, to count its requests and to answer /metrics."""

    async def measured(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] == "/metrics":
            response = await _scrape(scope)
            return await response(scope, receive, send)
        first_part = scope["path"].removeprefix("/").partition("/")[0]
        door = first_part if first_part in DOORS else "pages"

        async def counting(event: Event) -> None:
            if event["type"] == "http.response.start":
                _responses.labels(door, event["status"]).inc()
            await send(event)

        with _under_way.labels(door).track_inprogress():
            return await application(scope, receive, counting)

    return measured


async def _scrape(scope: Scope) -> Response:
    scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
    if scheme.lower() != b"bearer" or not compare_digest(token.strip(), settings.METRICS_TOKEN.encode()):
        advice = "Send AIRSCRIPT_METRICS_TOKEN in the header Authorization: Bearer TOKEN.\n"
        return PlainTextResponse(advice, 401, {"WWW-Authenticate": "Bearer"})
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    _forget_dead_workers()
    # The other numbers matter most just when the database is down.
    with suppress(Error, TimeoutError):
        async with asyncio.timeout(2):
            lost = await in_database(lambda: secrets_without_key().count())
        registry.register(_VaultGauge(lost))
    text = await asyncio.to_thread(generate_latest, registry)
    return Response(text, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4, "Cache-Control": "no-store"})


class _VaultGauge(Collector):
    def __init__(self, lost: int) -> None:
        self.lost = lost

    def collect(self) -> list[GaugeMetricFamily]:
        about = "Secrets whose vault key this server lacks."
        return [GaugeMetricFamily("airscript_secrets_without_key", about, self.lost)]


def _forget_dead_workers() -> None:
    """Drops the gauges of workers that were killed, which would have requests under way for ever."""
    for path in Path(os.environ["PROMETHEUS_MULTIPROC_DIR"]).glob("gauge_livesum_*.db"):
        pid = int(path.stem.rpartition("_")[2])
        try:
            os.kill(pid, 0)  # Signal 0 only asks whether the process exists.
        except OSError:
            with suppress(FileNotFoundError):
                mark_process_dead(pid)  # type: ignore[no-untyped-call]
