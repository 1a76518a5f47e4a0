"""Keeping track of what a service and its folders have in common, so that neither overwrites the other."""

from collections import defaultdict
from collections.abc import Mapping

from functions_app.actions.errors import Conflict
from functions_app.formats.service.folder import Folder, digest_of
from functions_app.formats.service.folder_paths import file_problem, sort_paths
from functions_app.formats.text import clean_text
from functions_app.models import Service, SharedText, SyncedFile
from functions_app.problems import Problem
from functions_app.queries.folders import digests_of

EDITED = "This was changed in the console, and no pull has fetched that. Pull first, or push with force."


def shared_digests(service: Service) -> dict[str, list[str]]:
    digests = defaultdict(list)
    for path, digest in service.shared_texts.values_list("path", "digest"):
        digests[path].append(digest)
    return dict(digests)


def note_shared(service: Service, files: Mapping[str, str]) -> None:
    texts = (
        SharedText(service=service, path=path, digest=digest_of(clean_text(files[path])))
        for path in sort_paths(files)[0]
    )
    SharedText.objects.bulk_create(texts, ignore_conflicts=True)


def note_synced(service: Service, digests: Mapping[str, str]) -> None:
    service.synced_files.all().delete()
    SyncedFile.objects.bulk_create(
        SyncedFile(service=service, path=path, digest=digest) for path, digest in digests.items()
    )


def settle_push(service: Service, pushed: Folder, before: Folder, after: Folder, *, force: bool) -> None:
    """Refuses to overwrite what no pull has fetched, and notes what the folder and the service now share."""
    synced = dict(service.synced_files.values_list("path", "digest"))
    old, new = digests_of(before), digests_of(after)
    touched = {path for path in old | new if old.get(path) != new.get(path)}
    if not force and (edited := sorted(path for path in touched if old.get(path) != synced.get(path))):
        message = "This would overwrite edits made in the console. Pull first, or push with force."
        raise Conflict(message, [_edited(path) for path in edited])
    shared = touched | {path for path, digest in digests_of(pushed).items() if new.get(path) == digest}
    rest = {path: digest for path, digest in synced.items() if path not in shared}
    note_synced(service, rest | {path: digest for path, digest in new.items() if path in shared})


def _edited(path: str) -> Problem:
    file, _, variable = path.partition("#")
    return file_problem(
        file, "edited_in_console", f"The variable {variable}: {EDITED}" if variable else EDITED
    )
