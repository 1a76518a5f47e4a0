"""The failed and troubled calls from agents that alerts count, and what caused them."""

import json
import re
from collections import Counter
from collections.abc import Collection
from datetime import datetime, timedelta

from django.db.models import (
    Count,
    DateTimeField,
    DurationField,
    ExpressionWrapper,
    F,
    IntegerField,
    Max,
    Q,
    QuerySet,
)
from django.db.models.functions import Cast

from functions_app.failures import FUNCTION_FAILED
from functions_app.limits import limits
from functions_app.models import Function, Run
from functions_app.runtime.trouble import describe_answer, describe_trouble

FROM_AGENTS = (Run.Source.API, Run.Source.MCP)
BAD_OUTCOMES = (Run.Outcome.FAILED, Run.Outcome.TROUBLE)
# How many of the latest failures have their timelines read for the commonest cause.
SAMPLE = 50
_DURATION = ExpressionWrapper(
    Cast("duration_ms", IntegerField()) * timedelta(milliseconds=1), DurationField()
)
ENDED_AT = ExpressionWrapper(F("started_at") + _DURATION, DateTimeField())

_HOST = re.compile(r"(?<= from )(?P<name>\S+?)(?::\d+)?$")
# In JSON, a value that could be part of a host's name. A shorter one might be there by chance.
_HOST_PART = re.compile(r'"([\w.-]{4,})"(?!:)')


def suspects(service_ids: Collection[int], since: datetime) -> dict[tuple[int, str], int]:
    """Counts failures by service and function in one query. It may include some that ended too early."""
    runs = _failures().filter(service__in=service_ids, started_at__gt=_earliest_start(since))
    counts = runs.order_by().values_list("service", "function").annotate(Count("pk"))
    return {(service_id, function): count for service_id, function, count in counts}


def failures_since(service_id: int, function: str, since: datetime) -> QuerySet[Run]:
    """Gives a function's failures that ended after that time. One in the background started long before."""
    runs = _failures().filter(service=service_id, function=function, started_at__gt=_earliest_start(since))
    return runs.alias(ended_at=ENDED_AT).filter(ended_at__gt=since)


def last_end(runs: QuerySet[Run]) -> datetime | None:
    ended_at: datetime | None = runs.aggregate(last=Max(ENDED_AT))["last"]
    return ended_at


def successes_since(service_id: int, function: str, since: datetime) -> QuerySet[Run]:
    """Gives a function's successes that began after that time, the latest first."""
    runs = Run.objects.filter(service=service_id, function=function, source__in=FROM_AGENTS)
    successes = runs.filter(outcome=Run.Outcome.SUCCEEDED, started_at__gt=since)
    return successes.only("run_id", "agent", "started_at")


def is_gone(service_id: int, function: str) -> bool:
    """Says whether what failed under this name was an AirScript function that has been deleted or renamed."""
    namesakes = Function.objects.filter(key=function.lower(), deleted_at=None)
    if namesakes.filter(Q(service=service_id) | Q(service=None)).exists():
        return False
    # Without any run, as after an erasure, it may still be a function from a functions.yaml.
    latest = _failures().filter(service=service_id, function=function).only("yaml_revision").first()
    return latest is not None and latest.yaml_revision_id is None


def commonest_cause(failures: QuerySet[Run]) -> tuple[str, Run] | None:
    """Names the commonest cause among the latest failures, with the latest run that had it."""
    counts: Counter[str] = Counter()
    examples: dict[str, Run] = {}
    sample = failures.only("run_id", "agent", "error_code", "arguments", "trace")[:SAMPLE]
    for run in sample.iterator(chunk_size=5):
        cause = _cause(run)
        counts[cause] += 1
        examples.setdefault(cause, run)
    if not counts:
        return None
    [(cause, _)] = counts.most_common(1)
    return cause, examples[cause]


def _failures() -> QuerySet[Run]:
    runs = Run.objects.filter(outcome__in=BAD_OUTCOMES, source__in=FROM_AGENTS)
    # A name that is not on offer is the model's own text, and no function.
    return runs.exclude(error_code="not_available", revision=None, yaml_revision=None)


def _earliest_start(end: datetime) -> datetime:
    return end - timedelta(seconds=limits().call_seconds + limits().background_seconds)


def _cause(run: Run) -> str:
    """Names the trouble, or else the error's code. The error's message may quote arguments."""
    cause = describe_trouble(run.trace) or _refusal(run)
    if not cause:
        return run.error_code or "upstream trouble"
    host = _HOST.search(cause)
    if host and _is_from_arguments(host["name"], run):
        return _HOST.sub("a server that the arguments name", cause)
    return cause


def _refusal(run: Run) -> str:
    """Names an answer such as a 404, which is no trouble, if the call failed at it."""
    requests = [entry for entry in run.trace if entry["kind"] == "request"]
    if run.error_code not in ("http_error", FUNCTION_FAILED) or not requests:
        return ""
    last = requests[-1]
    if not last["status"] or not last["error"]:
        return ""
    return describe_answer(last)


def _is_from_arguments(host: str, run: Run) -> bool:
    """Says whether an argument holds the host, as a URL does, or is a part of it, as a shop's name is."""
    arguments = json.dumps(run.arguments).lower()
    return host in arguments or any(part in host for part in _HOST_PART.findall(arguments))
