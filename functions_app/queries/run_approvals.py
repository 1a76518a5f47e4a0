"""The approvals that runs asked for, or followed."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from django.db.models import F, Q

from functions_app.models import Approval, Run, Service
from functions_app.queries.patterns import Like


class RunApprovals(NamedTuple):
    # Each is None also once the approval is gone.
    asked: Approval | None
    followed: Approval | None


def approvals_of(service: Service, runs: Sequence[Run]) -> dict[UUID, RunApprovals]:
    """Gives each run's approvals, by its `run_id`."""
    # By the event, since a call that is made again gets the approval that an earlier run asked for.
    asked_ids = {run.run_id: _asked_id(run) for run in runs}
    related = Q(approval_id__in=set(asked_ids.values()) - {""}) | Q(run_id__in=list(asked_ids))
    approvals = Approval.objects.filter(related, service=service).defer("arguments", "frozen")
    by_id = {str(approval.approval_id): approval for approval in approvals}
    by_run = {approval.run_id: approval for approval in approvals}
    return {run_id: RunApprovals(by_id.get(id), by_run.get(run_id)) for run_id, id in asked_ids.items()}


def asking_among(runs: Sequence[Run]) -> set[int]:
    """Gives the primary keys of those runs that ended at an approval, without reading every result."""
    listed = Run.objects.filter(pk__in=[run.pk for run in runs])
    candidates = listed.filter(Like(F("result"), '%"type": "approval"%')).only("result")
    return {run.pk for run in candidates if has_asked(run)}


def has_asked(run: Run) -> bool:
    return any(event["type"] == "approval" for event in run.result.get("events", []))


def _asked_id(run: Run) -> str:
    for event in run.result.get("events", []):
        if event["type"] == "approval":
            return event["id"] or ""
    return ""
