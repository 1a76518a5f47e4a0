"""The run log as the Functions pages read it. No query is made for each function."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from itertools import product

from django.db.models import Q

from functions_app.models import Function, Revision, Run, RunTotal, Service
from functions_app.queries.runs import Tally, kept_runs, last_day_by

# How the note of a rename's revision starts. A revision has only the key, and a run has the name as written.
RENAMED_FROM = "Renamed from "


def former_names(functions: Iterable[Function]) -> dict[str, int]:
    """Gives each name that these functions had before a rename, with the id of the last to have had it."""
    renames = Revision.objects.filter(function__in=functions, note__startswith=RENAMED_FROM).order_by("pk")
    return {note.removeprefix(RENAMED_FROM): id for note, id in renames.values_list("note", "function")}


def last_day_by_function(service: Service, names: Collection[str]) -> defaultdict[str, Tally]:
    return last_day_by("function", RunTotal.objects.filter(service=service, agent="", function__in=names))


def newest_runs(service: Service, function: Function, count: int) -> list[Run]:
    """Gives a function's newest runs, with their arguments but without their other large columns."""
    namings = [Q(function=function.name)]
    for name in former_names([function]).keys() - {function.name}:
        # Another function may have taken the name since.
        namings.append(Q(function=name, revision__function=function))
    places: list[tuple[datetime, int]] = []
    # The index has the name and the outcome before the time, so each pair gets a query of its own.
    for named, outcome in product(namings, Run.Outcome.values):
        places += kept_runs(service).filter(named, outcome=outcome).values_list("started_at", "pk")[:count]
    newest_ids = [id for _started_at, id in sorted(places, reverse=True)[:count]]
    return list(Run.objects.filter(pk__in=newest_ids).defer("result", "trace", "inputs"))
