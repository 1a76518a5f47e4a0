"""Keeping track of what a service, or the platform, has in common with its folders, so no edit is lost."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from django.utils import timezone

from functions_app.actions.errors import Conflict
from functions_app.formats.function.kinds import Kind
from functions_app.formats.service.folder import Folder, digest_of
from functions_app.formats.service.folder_paths import SERVICE_FILE, file_problem, is_in_folder_of, sort_paths
from functions_app.formats.text import clean_text
from functions_app.models import Service, SharedText, SyncedFile
from functions_app.problems import Problem
from functions_app.queries.folders import digests_of, unedited_bundled

EDITED = "This was changed in the console, and no pull has fetched that. Pull first, or push with force."


def shared_digests(scope: Service | None) -> dict[str, list[str]]:
    """Gives, by path, the digest of each text that a pull or a push has carried, and that has not expired."""
    digests = defaultdict(list)
    for path, digest in SharedText.objects.filter(service=scope).values_list("path", "digest"):
        digests[path].append(digest)
    return dict(digests)


def note_shared(scope: Service | None, files: Mapping[str, str]) -> None:
    """Records that a pull or a push carried these texts, so that a later pull may overwrite them.

    The texts that they replace start to expire. Call it after `note_synced`, which says what files are left.
    """
    paths, _ = sort_paths(files)
    carried = {(path, digest_of(clean_text(files[path]))) for path in paths}
    left_alone = {SERVICE_FILE, *_synced(scope)} - set(paths)
    texts = SharedText.objects.filter(service=scope)
    texts.filter(replaced_at=None).exclude(path__in=left_alone).update(replaced_at=timezone.now())
    # A text that is carried again stops expiring. No upsert does that for the platform, whose key is NULL.
    ids = {(path, digest): id for id, path, digest in texts.values_list("pk", "path", "digest")}
    texts.filter(pk__in=[ids[text] for text in carried & ids.keys()]).update(replaced_at=None)
    SharedText.objects.bulk_create(
        SharedText(service=scope, path=path, digest=digest) for path, digest in carried - ids.keys()
    )


def note_synced(scope: Service | None, digests: Mapping[str, str]) -> None:
    """Records the files as a folder last had them. One that differs later was edited in the console."""
    SyncedFile.objects.filter(service=scope).delete()
    SyncedFile.objects.bulk_create(
        SyncedFile(service=scope, path=path, digest=digest) for path, digest in digests.items()
    )


def _synced(scope: Service | None) -> dict[str, str]:
    return dict(SyncedFile.objects.filter(service=scope).values_list("path", "digest"))


def note_pulled(scope: Service | None, folder: Folder, *, without: Collection[Kind]) -> None:
    """Records what a pull fetched. Edits to the kinds that it went without stay protected."""
    unfetched = {path: digest for path, digest in _synced(scope).items() if is_in_folder_of(path, without)}
    note_synced(scope, digests_of(folder) | unfetched)


def note_bundled(scope: Service | None) -> None:
    """Records the bundled functions that nobody has edited as fetched, since they hold no work to lose."""
    pairs = tuple(function.pair for function in unedited_bundled(scope))
    if pairs:
        note_synced(scope, _synced(scope) | digests_of(Folder(pairs, agents=(), variables={})))


def settle_push(scope: Service | None, pushed: Folder, before: Folder, after: Folder, *, force: bool) -> None:
    """Refuses to overwrite what no pull has fetched, and notes what the folder and the console now share."""
    synced = _synced(scope)
    old = digests_of(before)
    new = digests_of(after)
    touched = {path for path in old | new if old.get(path) != new.get(path)}
    edited_in_console = sorted(path for path in touched if old.get(path) != synced.get(path))
    if edited_in_console and not force:
        message = "This would overwrite edits made in the console. Pull first, or push with force."
        raise Conflict(message, [_edited_problem(path) for path in edited_in_console])
    same_as_pushed = {path for path, digest in digests_of(pushed).items() if new.get(path) == digest}
    shared = touched | same_as_pushed
    synced_earlier = {path: digest for path, digest in synced.items() if path not in shared}
    synced_by_this_push = {path: digest for path, digest in new.items() if path in shared}
    note_synced(scope, synced_earlier | synced_by_this_push)


def _edited_problem(path: str) -> Problem:
    # `digests_of` lists each variable on its own, as config.yaml#name.
    file, _, variable = path.partition("#")
    message = EDITED
    if variable:
        message = f"The variable {variable}: {EDITED}"
    return file_problem(file, "edited_in_console", message)
