"""What the operator's metrics and log are told about each recorded call."""

import logging
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

from functions_app.models import Run

if TYPE_CHECKING:
    from prometheus_client import Counter, Histogram

BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)

logger = logging.getLogger("functions_app.calls")


def report_run(run: Run) -> None:
    # A model can make up any number of names, and each would be a series of its own.
    function = run.function if run.revision_id or run.yaml_revision_id else ""
    service, outcome = run.service.slug, run.error_code or "ok"
    labels = {"service": service, "agent": run.agent, "function": function}
    if settings.METRICS_TOKEN:
        calls, seconds = instruments()
        calls.labels(*labels.values(), run.source, outcome).inc()
        seconds.labels(*labels.values()).observe(run.duration_ms / 1000)
    if logger.isEnabledFor(logging.INFO):
        fields = {"source": run.source, "outcome": outcome, "duration_ms": run.duration_ms}
        logger.info(
            "%s/%s/%s %s in %d ms, run %s",
            *(*labels.values(), outcome, run.duration_ms, run.run_id),
            extra={"fields": {**labels, **fields, "run_id": str(run.run_id)}},
        )


@cache
def instruments() -> "tuple[Counter, Histogram]":
    # Late, because importing the library decides where it keeps its numbers.
    from prometheus_client import Counter, Histogram

    labels = ["service", "agent", "function"]
    return (
        Counter("airscript_calls", "Recorded calls.", [*labels, "source", "outcome"], registry=None),
        Histogram("airscript_call_seconds", "How long calls took.", labels, buckets=BUCKETS, registry=None),
    )
