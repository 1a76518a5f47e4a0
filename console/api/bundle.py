"""The routes behind `airscript pull` and `push`, which carry a service or the globals as files."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from ninja import Router
from pydantic import BaseModel, Field

from console.api.bodies import Body
from console.api.keys import KeyedRequest
from console.api.replays import RunDifference, RunGroup, report_of
from functions_app.actions import push_and_pull
from functions_app.actions.errors import Invalid
from functions_app.actions.pushed_replays import replay_push
from functions_app.actions.syncing import shared_digests
from functions_app.formats.function.kinds import LIBRARY, PROMPT, Kind
from functions_app.formats.service.folder_paths import is_in_folder_of, kinds_among, sort_paths
from functions_app.formats.service.other_code import without_other_code
from functions_app.formats.text import clean_text
from functions_app.models import Service
from functions_app.problems import Problem
from functions_app.queries.folders import known_paths
from functions_app.runtime.replay_outcomes import Summary

router = Router(tags=["Bundle"])


class Files(Body):
    files: dict[str, str] = Field(description="The text of each file, by its path in the folder.")


class Notice(BaseModel):
    file: str
    line: int
    column: int
    severity: str
    code: str
    message: str


class Pulled(Files):
    shared: dict[str, list[str]] | None = Field(
        None, description="On request: by path, the SHA-256 of each text that a pull or push has carried."
    )
    problems: list[Notice] | None = Field(
        None, description="Warnings of what looks like a credential, if any."
    )


class PushGroup(RunGroup):
    differences: list[RunDifference] = Field(description="Those of its newest run.")


class PushReplay(BaseModel):
    name: str = Field(description="A function's, or a library's with `lib.` before it.")
    summary: str
    newly_failing: int = Field(description="The calls that succeeded, and that this push would make fail.")
    groups: list[PushGroup] = Field(description="The runs that fare alike, the worst first.")


class Pushed(BaseModel):
    dry_run: bool
    created: list[str]
    updated: list[str]
    deleted: list[str]
    kept: list[str] = Field(description="In the console but not in the folder. `prune` deletes them.")
    problems: list[Notice] = Field(description="Warnings.")
    replays: list[PushReplay] | None = Field(
        default=None, description="With `replay`: one for each changed function and library."
    )


@router.get("/bundle", response=Pulled, exclude_none=True)
def pull(
    request: KeyedRequest,
    dry_run: bool = False,
    shared: bool = False,
    service_file: bool | None = None,
    libraries: bool | None = None,
    prompts: bool | None = None,
    credentials: push_and_pull.Credentials | None = None,
) -> Pulled:
    """The code, prompts, agents and plain values. Without `dry_run`, their edits now count as fetched.

    `credentials=leave_out` keeps back the plain values that look like credentials, and names them.
    `service_file`, `libraries` and `prompts` say whether to give service.yaml, lib/ and prompts/.
    Each is true unless `shared` is.
    """
    # An older `airscript pull` asks for `shared`, and refuses a path that it does not know.
    if service_file is None:
        service_file = not shared
    switches = {LIBRARY: libraries, PROMPT: prompts}
    pulled = push_and_pull.pull(
        request.auth,
        remember=not dry_run,
        credentials=credentials,
        service_file=service_file,
        without=_switched_off(switches, by_default=() if shared else switches),
    )
    digests = shared_digests(request.auth.scope) if shared else None
    problems = [Notice(**warning.as_json()) for warning in pulled.warnings]
    return Pulled(files=pulled.files, shared=digests, problems=problems or None)


@router.put("/bundle", response=Pushed, exclude_unset=True)
def push(
    request: KeyedRequest,
    body: Files,
    dry_run: bool = False,
    prune: bool = False,
    force: bool = False,
    ignore_failed_tests: bool = False,
    replay: bool = False,
    libraries: bool | None = None,
    prompts: bool | None = None,
) -> Pushed:
    """Stores all the files or none. Overwriting an edit that no pull has fetched needs `force`.

    `replay` makes a dry run replay recent real calls against the new code.
    `libraries` and `prompts` say whether to read and to prune lib/ and prompts/.
    Each is true if the files hold one of its kind.
    """
    if replay and not dry_run:
        raise Invalid("`replay` needs `dry_run`, since a replay comes before a change.")
    # An older `airscript push` sends nothing of a kind that it does not know, and must prune none.
    switches = {LIBRARY: libraries, PROMPT: prompts}
    unsaid = [kind for kind, is_on in switches.items() if is_on is None]
    held, warnings = _kinds_held(request.auth.scope, body.files, unsaid)
    pushed = push_and_pull.push(
        request.auth,
        files=body.files,
        unread=warnings,
        dry_run=dry_run,
        prune=prune,
        force=force,
        ignore_failed_tests=ignore_failed_tests,
        without=_switched_off(switches, by_default=held),
    )
    paths: dict[str, list[str]] = defaultdict(list)
    for change in pushed.changes:
        paths[change.kind].append(change.path)
    answer = Pushed(
        dry_run=dry_run,
        created=paths["created"],
        updated=paths["updated"],
        deleted=paths["deleted"],
        kept=pushed.kept,
        problems=[Notice(**warning.as_json()) for warning in pushed.warnings],
    )
    if replay:
        answer.replays = [_replay(name, summary) for name, summary in replay_push(request.auth, pushed.code)]
    return answer


def _switched_off(switches: Mapping[Kind, bool | None], *, by_default: Collection[Kind]) -> list[Kind]:
    """Gives the kinds to go without. One whose switch was not given is on only if it is in `by_default`."""
    return [
        kind
        for kind, is_on in switches.items()
        if is_on is False or (is_on is None and kind not in by_default)
    ]


def _kinds_held(
    scope: Service | None, files: Mapping[str, str], kinds: Collection[Kind]
) -> tuple[list[Kind], list[Problem]]:
    """Says which kinds the files hold, and warns if the folder of one of `kinds` holds something else."""
    if not kinds:
        return [], []
    parts, _ = sort_paths(files)
    texts = {path: clean_text(files[path]) for path in parts}
    texts, warnings = without_other_code(texts, [], files, known_paths(scope))
    return kinds_among(texts), [warning for warning in warnings if is_in_folder_of(warning.file, kinds)]


def _replay(name: str, summary: Summary) -> PushReplay:
    report = report_of(summary)
    differences = {run.run_id: run.differences for run in report.changed}
    groups = [
        PushGroup(**dict(each), differences=differences.get(each.run_ids[0], [])) for each in report.groups
    ]
    return PushReplay(name=name, summary=report.summary, newly_failing=report.newly_failing, groups=groups)
