"""The run log is written in SQL, and must hold what the ORM would have stored."""

from datetime import UTC, datetime
from uuid import uuid4

from django.forms import model_to_dict

from functions_app.actions.runs import add_runs
from functions_app.models import Revision, Run


def test_every_field_of_a_run_is_written(cast):
    run = Run(
        run_id=uuid4(),
        service=cast.admin.actor.service,
        agent="desk",
        function="greet",
        revision=Revision.objects.first(),
        yaml_revision_id=7,
        conversation="c1",
        caller="Zoë",
        source="mcp",
        actor="key",
        started_at=datetime(2026, 3, 4, 5, 6, 7, 8, UTC),
        duration_ms=9,
        outcome="failed",
        error_code="timeout",
        arguments={"b": 1, "a": 1.0},
        result={"ok": False},
        trace=[{"kind": "print", "text": "100%s"}],
        library_revisions={"crm": 7},
        inputs={"variables": {"A": None}},
    )
    given = model_to_dict(run, exclude=["id"])
    defaults = model_to_dict(Run())
    assert [name for name in given if given[name] == defaults[name]] == [], "Give the new field a value."
    add_runs([run])
    stored = Run.objects.get()
    assert model_to_dict(stored, exclude=["id"]) == given
    assert list(stored.arguments) == ["b", "a"]
