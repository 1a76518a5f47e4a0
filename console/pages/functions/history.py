"""History: the revisions of a function or a functions.yaml, and the differences between any two."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from console.links import link, yaml_link
from console.pages.diffs import compare_files
from functions_app.actions import history
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.actions.functions import get_function
from functions_app.formats.function.kinds import shown_name
from functions_app.models import Function, Revision
from functions_app.queries.catalogue import revisions_seen
from functions_app.queries.overrides import override_of

PAGE_SIZE = 25
WITHDRAWN = "Withdrawn"


@dataclass(frozen=True)
class History:
    """The revisions of one function or file, and where they lead."""

    name: str
    editor_url: str
    history_url: str
    # Of Revision or of YamlRevision, newest first.
    revisions: QuerySet[Any]
    # Gives one of those revisions' texts, by file name.
    files: Callable[[Any], Mapping[str, str]]
    can_restore: bool
    # By the number of each revision that began a customised copy, the global's revision that it came from.
    origins: Mapping[int, Revision] = field(default_factory=dict)
    # Where a copy can be reset to its global.
    reset_url: str | None = None
    # The revision that runs, if it need not be the newest.
    live: Revision | None = None
    # By number, what to say of each revision that is or was a trial.
    trials: Mapping[int, str] = field(default_factory=dict)
    # On the platform, a global's trial. Nothing can be restored while it lasts.
    trial: Revision | None = None


@dataclass(frozen=True)
class Version:
    """One side of a comparison: a revision, or the global's revision that one was copied from."""

    # What the address calls it.
    key: str
    label: str
    number: int
    origin: Revision | None = None


def history_of_function(actor: Actor, name: str) -> History:
    function = get_function(actor, name)
    revisions = revisions_seen(actor.scope, function)
    can_restore = actor.can_edit and function.service == actor.scope and function.trial is None
    copy_starts = revisions.filter(starts_copy=True).select_related("based_on")
    reset_url = None
    if can_restore and override_of(function):
        reset_url = link(actor, "delete_function", name)
    return History(
        shown_name(function.name),
        link(actor, "editor", function.name),
        link(actor, "history", function.name),
        revisions,
        files=lambda revision: revision.as_pair(function.name).files,
        can_restore=can_restore,
        origins={start.number: start.based_on for start in copy_starts if start.based_on},
        reset_url=reset_url,
        live=function.current,
        trials=_trial_marks(actor, function, revisions),
        trial=function.trial,
    )


def _trial_marks(actor: Actor, function: Function, revisions: QuerySet[Revision]) -> dict[int, str]:
    """Says how each trial ended. Only the platform is told that a released revision was tried first."""
    marks = dict.fromkeys(revisions.filter(is_released=False).values_list("number", flat=True), WITHDRAWN)
    if not function.newest.is_released:
        marks[function.newest.number] = "On trial"
    if actor.scope is None:
        tried_first = revisions.filter(is_released=True, tried_in__isnull=False)
        marks |= dict.fromkeys(tried_first.values_list("number", flat=True), "Tried first")
    return marks


def history_of_yaml(actor: Actor, slug: str, step: str) -> History:
    agent = get_agent(actor, slug, step=step)
    url = yaml_link(actor, slug, step)
    return History(
        f"{step or agent.slug}/functions.yaml",
        url,
        f"{url}history/",
        history.yaml_revisions(actor, slug=slug, step=step),
        files=lambda revision: {"functions.yaml": revision.text},
        can_restore=actor.can_edit,
    )


def function_history(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    return history_page(request, history_of_function(actor, name))


def yaml_history(request: HttpRequest, actor: Actor, slug: str, step: str = "") -> HttpResponse:
    return history_page(request, history_of_yaml(actor, slug, step))


def history_page(request: HttpRequest, subject: History) -> HttpResponse:
    versions = _versions(subject)
    if not versions:
        return render(request, "history/list.html", {"subject": subject})
    new = _chosen(request, "new", versions) or versions[0]
    old = _chosen(request, "old", versions) or _version_before(new, versions, subject)
    listed = subject.revisions.values("number", "author", "note", "created_at")
    page = Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "subject": subject,
        "versions": versions,
        "live_number": (subject.live or versions[0]).number,
        "old": old,
        "new": new,
        "old_label": old.label if old else "Nothing",
        "new_label": new.label,
        "diffs": compare_files(_files(subject, old), _files(subject, new)),
        "page": page,
        "rows": [
            (each, subject.origins.get(each["number"]), subject.trials.get(each["number"])) for each in page
        ],
    }
    return render(request, "history/list.html", context)


def _versions(subject: History) -> list[Version]:
    """Lists the versions newest first, so that each follows on from the next."""
    versions = []
    for number in subject.revisions.values_list("number", flat=True):
        versions.append(Version(str(number), f"Revision {number}", number))
        if origin := subject.origins.get(number):
            versions.append(Version(f"before-{number}", f"The global's {origin}", number, origin))
    return versions


def _chosen(request: HttpRequest, side: str, versions: list[Version]) -> Version | None:
    """Finds the version that the address names for the "old" or the "new" side."""
    key = request.GET.get(side)
    return next((version for version in versions if version.key == key), None)


def _version_before(version: Version, versions: list[Version], subject: History) -> Version | None:
    """Finds the version that this one followed on from, which no withdrawn trial is."""
    earlier = versions[versions.index(version) + 1 :]
    return next((each for each in earlier if subject.trials.get(each.number) != WITHDRAWN), None)


def _files(subject: History, version: Version | None) -> Mapping[str, str]:
    if version is None:
        return {}
    return subject.files(version.origin or subject.revisions.get(number=version.number))


routes = [path("<any_kind:name>/history/", function_history, name="history")]
agent_routes = [
    path("<slug:slug>/functions.yaml/history/", yaml_history, name="yaml_history"),
    path("<slug:slug>/steps/<slug:step>/functions.yaml/history/", yaml_history, name="step_yaml_history"),
]
