"""Writing the run log. It is a record of its own, so it is not audited.

In SQL, because every call comes through here and the ORM would double what one costs.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import product
from typing import Any

from django.db import connection, transaction
from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.models import Revision, Run, YamlRevision
from functions_app.monitoring import report_run
from functions_app.runtime.values import CallResult

PLAIN = (
    *("service_id", "agent", "function", "revision_id", "yaml_revision_id", "conversation", "caller"),
    *("source", "actor", "duration_ms", "outcome", "error_code"),
)
JSON = ("arguments", "result", "trace", "inputs")
ADD_RUNS = f"INSERT INTO functions_app_run (run_id, started_at, {', '.join(PLAIN + JSON)}) VALUES {{rows}}"
ADD_TO_TOTALS = """
    INSERT INTO functions_app_runtotal AS total
        (service_id, agent, function, hour, outcome, calls, total_ms, slowest_ms) VALUES {rows}
    ON CONFLICT (service_id, agent, function, hour, outcome) DO UPDATE SET
        calls = total.calls + excluded.calls,
        total_ms = total.total_ms + excluded.total_ms,
        slowest_ms = CASE WHEN excluded.slowest_ms > total.slowest_ms
            THEN excluded.slowest_ms ELSE total.slowest_ms END
"""


def new_run(
    actor: Actor,
    result: CallResult,
    *,
    source: Run.Source,
    agent: str,
    function: str,
    revision: Revision | YamlRevision | None,
) -> Run:
    """Not yet recorded."""
    return Run(
        run_id=result.run_id,
        service=actor.service,
        agent=agent,
        function=function,
        revision_id=revision.pk if isinstance(revision, Revision) else None,
        yaml_revision_id=revision.pk if isinstance(revision, YamlRevision) else None,
        conversation="" if source == Run.Source.EDITOR else result.conversation.id or "",
        caller=result.conversation.caller or "",
        source=source.value,
        actor=actor.label,
        started_at=timezone.now() - timedelta(milliseconds=result.duration_ms),
        duration_ms=result.duration_ms,
        outcome=(Run.Outcome.SUCCEEDED if result.ok else Run.Outcome.FAILED).value,
        error_code=result.error.code if result.error else "",
        arguments=result.arguments,
        result=result.as_json(),
        trace=list(result.trace),
        inputs=result.inputs,
    )


def record_runs(runs: Sequence[Run]) -> None:
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        for sql, rows in ((ADD_RUNS, list(map(_row, runs))), (ADD_TO_TOTALS, list(_totals(runs)))):
            marks = f"({', '.join(['%s'] * len(rows[0]))})"
            cursor.execute(
                sql.format(rows=", ".join([marks] * len(rows))), [each for row in rows for each in row]
            )
    for run in runs:
        report_run(run)


def _row(run: Run) -> list[Any]:
    documents = (None if (value := getattr(run, name)) is None else json.dumps(value) for name in JSON)
    plain = (getattr(run, name) for name in PLAIN)
    return [str(run.run_id).replace("-", ""), _stored(run.started_at), *plain, *documents]


def _totals(runs: Sequence[Run]) -> Iterator[list[Any]]:
    durations = defaultdict(list)
    for run in runs:
        hour = _stored(run.started_at.replace(minute=0, second=0, microsecond=0))
        for agent, function in product({"", run.agent}, {"", run.function}):
            durations[run.service_id, agent, function, hour, run.outcome].append(run.duration_ms)
    # In one order for every writer, so that two cannot each hold a row that the other waits for.
    return ([*key, len(each), sum(each), max(each)] for key, each in sorted(durations.items()))


def _stored(moment: datetime) -> Any:
    return connection.ops.adapt_datetimefield_value(moment)
