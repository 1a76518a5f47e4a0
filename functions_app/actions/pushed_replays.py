"""Replaying real calls against a push's dry run, for each function and library that it changes."""

from collections.abc import Iterator

from functions_app.actions.actors import Actor
from functions_app.actions.replays import USUAL_RUNS, Replay
from functions_app.formats.function.kinds import PROMPT, kind_of
from functions_app.models import Role
from functions_app.queries.dependants import Change
from functions_app.queries.replays import Target, pick_runs, targets_of
from functions_app.runtime.replay_outcomes import Summary


def replay_push(actor: Actor, change: Change) -> Iterator[tuple[str, Summary]]:
    """Gives a summary for each name in a change that has passed its checks. Call it outside a transaction.

    Every replay runs the whole change, so that a function meets the libraries that are pushed with it.
    """
    actor.require(Role.EDITOR)
    by_service = targets_of(actor.scope, change)
    for name in sorted(change.names):
        if kind_of(name) is PROMPT:
            continue
        targets = [[each for each in in_service if _involves(each, name)] for in_service in by_service]
        # A deletion has something to replay only where a global takes its place.
        if name not in change.removed or any(targets):
            yield name, Replay(actor.tenant, pick_runs(targets, limit=USUAL_RUNS)).wait()


def _involves(target: Target, name: str) -> bool:
    return target.saved.involves(name) or target.new.involves(name)
