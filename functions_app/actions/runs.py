"""Writing the run log. It is a record of its own, so it is not audited."""

from datetime import timedelta

from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.models import Revision, Run, YamlRevision
from functions_app.runtime.values import CallResult


def record_run(
    actor: Actor,
    result: CallResult,
    *,
    source: Run.Source,
    agent: str,
    function: str,
    revision: Revision | YamlRevision | None,
) -> None:
    Run.objects.create(
        run_id=result.run_id,
        service=actor.service,
        agent=agent,
        function=function,
        revision=revision if isinstance(revision, Revision) else None,
        yaml_revision=revision if isinstance(revision, YamlRevision) else None,
        conversation=result.conversation.id or "",
        caller=result.conversation.caller or "",
        source=source,
        actor=actor.label,
        started_at=timezone.now() - timedelta(milliseconds=result.duration_ms),
        duration_ms=result.duration_ms,
        error_code=result.error.code if result.error else "",
        arguments=result.arguments,
        result=result.as_json(),
        trace=list(result.trace),
    )
