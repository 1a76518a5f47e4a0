"""Replaying real calls against a push's dry run, for each function and library that it changes."""

import time
from collections.abc import Iterator

from functions_app.actions.actors import Actor
from functions_app.actions.replays import USUAL_RUNS, Replay
from functions_app.formats.function.kinds import PROMPT, kind_of
from functions_app.models import Role
from functions_app.queries.dependants import Change
from functions_app.queries.replays import Target, pick_runs, targets_of
from functions_app.runtime.replay_outcomes import Summary

# No further replay of a push starts after this. The one under way has its own limit.
MOST_SECONDS = 120


def replay_push(actor: Actor, change: Change) -> Iterator[tuple[str, Summary]]:
    """Gives a summary for each name in a change that has passed its checks. Call it outside a transaction.

    Every replay runs the whole change, so that a function meets the libraries that are pushed with it.
    """
    actor.require(Role.EDITOR)
    deadline = time.monotonic() + MOST_SECONDS
    by_service = targets_of(actor.scope, change)
    for name in sorted(change.names):
        if kind_of(name) is PROMPT:
            continue
        targets = [[each for each in in_service if _involves(each, name)] for in_service in by_service]
        # A deletion has something to replay only where a global takes its place.
        if name in change.removed and not any(targets):
            continue
        picks = pick_runs(targets, limit=USUAL_RUNS)
        if time.monotonic() < deadline:
            yield name, Replay(actor.tenant, picks).wait()
        else:
            yield name, Summary(left_out=len(picks))


def _involves(target: Target, name: str) -> bool:
    return target.saved.involves(name) or target.new.involves(name)
