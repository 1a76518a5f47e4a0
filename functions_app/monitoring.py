"""What the operator's metrics and log are told about each recorded call."""

import logging
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

from functions_app.models import Run
from functions_app.runtime.trouble import describe_trouble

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
        calls, seconds, troubled_calls = instruments()
        calls.labels(*labels.values(), run.source, outcome).inc()
        seconds.labels(*labels.values()).observe(run.duration_ms / 1000)
        if run.outcome == Run.Outcome.TROUBLE:
            troubled_calls.labels(*labels.values(), run.source).inc()
    if logger.isEnabledFor(logging.INFO):
        _log(run, labels, outcome)


def _log(run: Run, labels: dict[str, str], outcome: str) -> None:
    is_troubled = run.outcome == Run.Outcome.TROUBLE
    fields = {
        **labels,
        "source": run.source,
        "outcome": outcome,
        "upstream_trouble": is_troubled,
        "duration_ms": run.duration_ms,
        "run_id": str(run.run_id),
    }
    path = "/".join(labels.values())
    line = f"{path} {outcome} in {run.duration_ms} ms, run {run.run_id}"
    if is_troubled:
        line += f", upstream trouble: {describe_trouble(run.trace)}"
    logger.info("%s", line, extra={"fields": fields})


@cache
def instruments() -> "tuple[Counter, Histogram, Counter]":
    """Makes this process's counter of calls, histogram of their durations and counter of troubled calls."""
    # Late, because importing the library decides where it keeps its numbers.
    from prometheus_client import Counter, Histogram

    labels = ["service", "agent", "function"]
    return (
        Counter("airscript_calls", "Recorded calls.", [*labels, "source", "outcome"], registry=None),
        Histogram("airscript_call_seconds", "How long calls took.", labels, buckets=BUCKETS, registry=None),
        # Not another outcome of the first, whose "ok" means every call that succeeded.
        Counter(
            "airscript_troubled_calls", "Calls with upstream trouble.", [*labels, "source"], registry=None
        ),
    )
