"""The routes behind `airscript pull` and `push`, which carry a whole service as files."""

from collections import defaultdict

from ninja import Router
from pydantic import BaseModel, Field

from console.api.bodies import Body
from console.api.keys import KeyedRequest
from functions_app.actions import push_and_pull
from functions_app.actions.syncing import shared_digests
from functions_app.formats.service.folder_paths import is_in_lib, sort_paths
from functions_app.formats.service.other_code import without_other_code
from functions_app.formats.text import clean_text
from functions_app.problems import Problem
from functions_app.queries.folders import library_paths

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


class Pushed(BaseModel):
    dry_run: bool
    created: list[str]
    updated: list[str]
    deleted: list[str]
    kept: list[str] = Field(description="In the service but not in the folder. `prune` deletes them.")
    problems: list[Notice] = Field(description="Warnings.")


@router.get("/bundle", response=Pulled, exclude_none=True)
def pull(
    request: KeyedRequest,
    dry_run: bool = False,
    shared: bool = False,
    service_file: bool | None = None,
    libraries: bool | None = None,
    credentials: push_and_pull.Credentials | None = None,
) -> Pulled:
    """The service's code, agents and plain values. Without `dry_run`, its edits now count as fetched.

    `credentials=leave_out` keeps back the plain values that look like credentials, and names them.
    `service_file` and `libraries` say whether to give service.yaml and lib/. Each is true unless `shared` is.
    """
    # An older `airscript pull` asks for `shared`, and refuses a path that it does not know.
    if service_file is None:
        service_file = not shared
    if libraries is None:
        libraries = not shared
    pulled = push_and_pull.pull(
        request.auth,
        remember=not dry_run,
        credentials=credentials,
        service_file=service_file,
        with_libraries=libraries,
    )
    digests = shared_digests(request.auth.service) if shared else None
    problems = [Notice(**warning.as_json()) for warning in pulled.warnings]
    return Pulled(files=pulled.files, shared=digests, problems=problems or None)


@router.put("/bundle", response=Pushed)
def push(
    request: KeyedRequest,
    body: Files,
    dry_run: bool = False,
    prune: bool = False,
    force: bool = False,
    ignore_failed_tests: bool = False,
    libraries: bool | None = None,
) -> Pushed:
    """Stores all the files or none. Overwriting an edit that no pull has fetched needs `force`.

    `libraries` says whether to read lib/ and to prune libraries. It is true if the files hold a library.
    """
    warnings: list[Problem] = []
    if libraries is None:
        # An older `airscript push` sends no lib/, and must prune none.
        parts, _ = sort_paths(body.files)
        files = {path: clean_text(body.files[path]) for path in parts}
        files, warnings = without_other_code(files, [], body.files, library_paths(request.auth.service))
        libraries = any(map(is_in_lib, files))
    pushed = push_and_pull.push(
        request.auth,
        files=body.files,
        unread=warnings,
        dry_run=dry_run,
        prune=prune,
        force=force,
        ignore_failed_tests=ignore_failed_tests,
        with_libraries=libraries,
    )
    paths: dict[str, list[str]] = defaultdict(list)
    for change in pushed.changes:
        paths[change.kind].append(change.path)
    return Pushed(
        dry_run=dry_run,
        created=paths["created"],
        updated=paths["updated"],
        deleted=paths["deleted"],
        kept=pushed.kept,
        problems=[Notice(**warning.as_json()) for warning in pushed.warnings],
    )
