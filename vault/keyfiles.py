"""Random keys in files that only their owner can read."""

import fcntl
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SHORTEST_KEY = 32


def new_key() -> str:
    return secrets.token_urlsafe(48)


def create_key_file(path: Path) -> None:
    """Writes a new key into the file, unless that exists.

    Of several processes that start at once, one wins, and none sees a file that is half written.
    """
    if path.exists():
        return
    with draft_of(path) as draft, suppress(FileExistsError):
        draft.write_text(new_key() + "\n")
        give_to_folders_owner(draft)
        flush(draft)
        path.hardlink_to(draft)
        flush(path.parent)


def prepend_key(path: Path) -> None:
    """Adds a new key at the top of the file. It is on the disk before anything can be encrypted with it."""
    path = path.resolve()
    with locked(path.with_suffix(".lock")), draft_of(path) as draft:
        draft.write_text(f"{new_key()}\n{_text_to_keep(path)}", encoding="utf-8")
        give_to_folders_owner(draft)
        put_in_place(draft, path)


def _text_to_keep(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except (OSError, UnicodeDecodeError):
        # Someone may yet get a key out of it.
        path.rename(f"{path}.unreadable-{secrets.token_hex(4)}")
        return ""


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Gives an empty private file on the same disk as `path`, which is gone afterwards."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
        draft = Path(folder) / path.name
        draft.touch(mode=0o600)
        yield draft


def put_in_place(draft: Path, path: Path) -> None:
    """Replaces `path` by the draft in one step, so that a power cut leaves one or the other whole."""
    flush(draft)
    draft.replace(path)
    flush(path.parent)


def give_to_folders_owner(draft: Path) -> None:
    """Hands a draft that root made to the owner of its target's folder, so that the server can read it."""
    if os.geteuid() == 0:
        folder = draft.parent.parent.stat()
        os.chown(draft, folder.st_uid, folder.st_gid)


def flush(path: Path) -> None:
    with _opened(path, os.O_RDONLY) as descriptor:
        os.fsync(descriptor)


@contextmanager
def locked(path: Path, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Holds a lock on the file. The system lets go when the process ends, however it ends."""
    with _opened(path, os.O_RDONLY | os.O_CREAT) as descriptor:
        fcntl.flock(descriptor, how)
        yield


@contextmanager
def _opened(path: Path, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags, 0o644)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
