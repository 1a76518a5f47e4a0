"""Writing the run log. It is a record of its own, so it is not audited.

The writes are SQL, because every call comes through here and the ORM would double what one costs.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import product
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.database import execute_for_rows, stored_time
from functions_app.models import Revision, Run, YamlRevision
from functions_app.runtime.found_credentials import logged_result
from functions_app.runtime.trouble import troubled_entries
from functions_app.runtime.values import CallResult

RUN_FIELDS = [field for field in Run._meta.concrete_fields if not field.primary_key]
RUN_COLUMNS = ", ".join(f'"{field.column}"' for field in RUN_FIELDS)
ADD_RUNS = f"INSERT INTO {Run._meta.db_table} ({RUN_COLUMNS}) VALUES {{rows}}"
ADD_TO_TOTALS = """
    INSERT INTO functions_app_runtotal AS total
        (service_id, agent, function, hour, outcome, calls, total_ms, slowest_ms) VALUES {rows}
    ON CONFLICT (service_id, agent, function, hour, outcome) DO UPDATE SET
        calls = total.calls + excluded.calls,
        total_ms = total.total_ms + excluded.total_ms,
        slowest_ms = CASE WHEN excluded.slowest_ms > total.slowest_ms
            THEN excluded.slowest_ms ELSE total.slowest_ms END
"""
TAKE_FROM_TOTALS = """
    UPDATE functions_app_runtotal SET calls = calls - %s, total_ms = total_ms - %s
    WHERE service_id = %s AND agent = %s AND function = %s AND hour = %s AND outcome = %s
        AND calls >= %s AND total_ms >= %s
"""


def new_run(
    actor: Actor,
    result: CallResult,
    *,
    source: Run.Source,
    agent: str,
    function: str,
    revision: Revision | YamlRevision | None,
    library_ids: Mapping[str, int] | None = None,
) -> Run:
    """Builds the run log's row for a result, without saving it. `set_result` completes it."""
    run = Run(
        run_id=result.run_id,
        service=actor.service,
        agent=agent,
        function=function,
        caller=result.conversation.caller or "",
        source=source.value,
        actor=actor.label,
        started_at=timezone.now() - timedelta(milliseconds=result.duration_ms),
        duration_ms=result.duration_ms,
        arguments=result.arguments,
        trace=list(result.trace),
        inputs=result.inputs,
        library_revisions=library_ids or None,
    )
    if isinstance(revision, Revision):
        run.revision_id = revision.pk
    if isinstance(revision, YamlRevision):
        run.yaml_revision_id = revision.pk
    # An editor's conversation is a make-believe one, which nobody should find by its id.
    if source != Run.Source.EDITOR:
        run.conversation = result.conversation.id or ""
    return run


def set_result(run: Run, result: CallResult, *, is_running: bool = False) -> None:
    """Gives the run its result, which merging it into its conversation may have changed."""
    run.result = logged_result(result)
    run.error_code = ""
    if result.error is not None:
        run.outcome = Run.Outcome.FAILED.value
        run.error_code = result.error.code
    elif is_running:
        run.outcome = Run.Outcome.RUNNING.value
    elif troubled_entries(result.trace):
        run.outcome = Run.Outcome.TROUBLE.value
    else:
        run.outcome = Run.Outcome.SUCCEEDED.value


def add_runs(runs: Sequence[Run]) -> None:
    """Saves the runs and adds them to their hours' totals, inside the caller's transaction."""
    # Not `django.db.connection`, which would find this thread's connection again at every use.
    database = connections[DEFAULT_DB_ALIAS]
    execute_for_rows(ADD_RUNS, [_run_row(database, run) for run in runs])
    add_to_totals([run for run in runs if run.outcome != Run.Outcome.RUNNING])


def add_to_totals(runs: Sequence[Run]) -> None:
    rows = [[*key, len(times), sum(times), max(times)] for key, times in _durations_by_total(runs)]
    execute_for_rows(ADD_TO_TOTALS, rows)


def remove_from_totals(runs: Sequence[Run]) -> None:
    """Takes back what `add_to_totals` counted. Each hour's slowest time stays as it is."""
    changes = []
    for key, times in _durations_by_total(runs):
        taken = [len(times), sum(times)]
        changes.append([*taken, *key, *taken])
    with connection.cursor() as cursor:
        cursor.executemany(TAKE_FROM_TOTALS, changes)


def hour_of(run: Run) -> datetime:
    return run.started_at.replace(minute=0, second=0, microsecond=0)


def totals_counting(agent: str, function: str) -> Iterable[tuple[str, str]]:
    # A blank agent or function stands for all of them.
    return product({"", agent}, {"", function})


def _run_row(database: BaseDatabaseWrapper, run: Run) -> list[object]:
    return [field.get_db_prep_save(field.pre_save(run, add=True), database) for field in RUN_FIELDS]


def _durations_by_total(runs: Sequence[Run]) -> list[tuple[tuple[Any, ...], list[int]]]:
    durations = defaultdict(list)
    for run in runs:
        hour = stored_time(hour_of(run))
        for agent, function in totals_counting(run.agent, run.function):
            durations[run.service_id, agent, function, hour, run.outcome].append(run.duration_ms)
    # In one order for every writer, so that two cannot each hold a row that the other waits for.
    return sorted(durations.items())
