"""Random keys in files that only their owner can read."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

SHORTEST_KEY = 32


def new_key() -> str:
    return secrets.token_urlsafe(48)


def create_key_file(path: Path) -> None:
    """Does nothing if the file exists. Of several processes that start at once, one wins, whole."""
    if path.exists():
        return
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(new_key() + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            path.hardlink_to(draft.name)
