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
    """Counts the run in the metrics, if they are on, and writes its line in the log."""
    if run.outcome == Run.Outcome.RUNNING:
        # It is reported once it has ended.
        return
    # A model can make up any number of names, and each would be a series of its own.
    is_saved_function = run.revision_id or run.yaml_revision_id
    function = run.function if is_saved_function else ""
    labels = {"service": run.service.slug, "agent": run.agent, "function": function}
    outcome = run.error_code or "ok"
    if settings.METRICS_TOKEN:
        calls, seconds = instruments()
        calls.labels(*labels.values(), run.source, outcome).inc()
        seconds.labels(*labels.values()).observe(run.duration_ms / 1000)
    if logger.isEnabledFor(logging.INFO):
        _log(run, labels, outcome)


def _log(run: Run, labels: dict[str, str], outcome: str) -> None:
    fields = {
        **labels,
        "source": run.source,
        "outcome": outcome,
        "duration_ms": run.duration_ms,
        "run_id": str(run.run_id),
    }
    path = "/".join(labels.values())
    logger.info(
        "%s %s in %d ms, run %s", path, outcome, run.duration_ms, run.run_id, extra={"fields": fields}
    )


@cache
def instruments() -> "tuple[Counter, Histogram]":
    """Makes this process's counter of calls and histogram of their durations."""
    # Late, because importing the library decides where it keeps its numbers.
    from prometheus_client import Counter, Histogram

    labels = ["service", "agent", "function"]
    return (
        Counter("airscript_calls", "Recorded calls.", [*labels, "source", "outcome"], registry=None),
        Histogram("airscript_call_seconds", "How long calls took.", labels, buckets=BUCKETS, registry=None),
    )
