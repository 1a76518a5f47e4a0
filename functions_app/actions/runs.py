"""Writing the run log. It is a record of its own, so it is not audited."""

from datetime import timedelta

from django.db import connection
from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.models import Revision, Run, YamlRevision
from functions_app.monitoring import report_run
from functions_app.runtime.values import CallResult

# The ORM's upsert can only replace a value, not add to it.
ADD_TO_TOTALS = """
    INSERT INTO functions_app_runtotal AS total
        (service_id, agent, function, hour, outcome, calls, total_ms, slowest_ms) VALUES {rows}
    ON CONFLICT (service_id, agent, function, hour, outcome) DO UPDATE SET
        calls = total.calls + 1,
        total_ms = total.total_ms + excluded.total_ms,
        slowest_ms = CASE WHEN excluded.slowest_ms > total.slowest_ms
            THEN excluded.slowest_ms ELSE total.slowest_ms END
"""


def record_run(
    actor: Actor,
    result: CallResult,
    *,
    source: Run.Source,
    agent: str,
    function: str,
    revision: Revision | YamlRevision | None,
) -> None:
    run = Run.objects.create(
        run_id=result.run_id,
        service=actor.service,
        agent=agent,
        function=function,
        revision=revision if isinstance(revision, Revision) else None,
        yaml_revision=revision if isinstance(revision, YamlRevision) else None,
        conversation="" if source == Run.Source.EDITOR else result.conversation.id or "",
        caller=result.conversation.caller or "",
        source=source,
        actor=actor.label,
        started_at=timezone.now() - timedelta(milliseconds=result.duration_ms),
        duration_ms=result.duration_ms,
        outcome=Run.Outcome.SUCCEEDED if result.ok else Run.Outcome.FAILED,
        error_code=result.error.code if result.error else "",
        arguments=result.arguments,
        result=result.as_json(),
        trace=list(result.trace),
        inputs=result.inputs,
    )
    _add_to_totals(run)
    report_run(run)


def _add_to_totals(run: Run) -> None:
    hour = connection.ops.adapt_datetimefield_value(run.started_at.replace(minute=0, second=0, microsecond=0))
    # In one order for every call, so that two cannot each hold a row that the other waits for.
    subjects = sorted({(agent, function) for agent in ("", run.agent) for function in ("", run.function)})
    rows = [
        (run.service_id, *each, hour, run.outcome, 1, run.duration_ms, run.duration_ms) for each in subjects
    ]
    sql = ADD_TO_TOTALS.format(rows=", ".join(["(%s, %s, %s, %s, %s, %s, %s, %s)"] * len(rows)))
    with connection.cursor() as cursor:
        cursor.execute(sql, [value for row in rows for value in row])
