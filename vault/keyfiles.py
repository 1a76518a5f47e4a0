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
    """Does nothing if the file exists. Of several processes that start at once, one wins, whole."""
    if path.exists():
        return
    with draft_of(path) as draft, suppress(FileExistsError):
        draft.write_text(new_key() + "\n")
        give_to_folders_owner(draft)
        flush(draft)
        path.hardlink_to(draft)
        flush(path.parent)


def prepend_key(path: Path) -> None:
    """The key is on the disk by the time that anything can be encrypted with it."""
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
    """An empty private file on the same disk, which is gone afterwards."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
        draft = Path(folder) / path.name
        draft.touch(mode=0o600)
        yield draft


def put_in_place(draft: Path, path: Path) -> None:
    flush(draft)
    draft.replace(path)
    flush(path.parent)


def give_to_folders_owner(draft: Path) -> None:
    """The server could not read what a command run by root had left in its data folder."""
    if os.geteuid() == 0:
        folder = draft.parent.parent.stat()
        os.chown(draft, folder.st_uid, folder.st_gid)


def flush(path: Path) -> None:
    with _opened(path, os.O_RDONLY) as descriptor:
        os.fsync(descriptor)


@contextmanager
def locked(path: Path, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    """The system lets go when the process ends, however it ends."""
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
