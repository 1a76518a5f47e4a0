"""Copying a SQLite console's database out, and back in."""

import sqlite3
import tempfile
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from console.cli import UsageError
from vault.keyfiles import draft_of, give_to_folders_owner, put_in_place

SQLITE_HEADER = b"SQLite format 3\0"
# A session in a backup would sign its reader in, and the servers that ran then are not running.
TRANSIENT_TABLES = ("django_session", "vault_keyholder")


class BackupError(Exception):
    """Why a file is no good as a backup."""


def database_path() -> Path:
    if connection.vendor != "sqlite":
        raise UsageError("This console is on PostgreSQL. Use pg_dump and pg_restore for it.")
    return Path(settings.DATABASES["default"]["NAME"])


def write_backup(target: Path) -> None:
    source, target = database_path(), target.resolve()
    if not source.exists():
        raise UsageError(f"There is no console in {source.parent}. Set AIRSCRIPT_DATA_DIR to its folder.")
    if target.is_relative_to(source.parent) and target.name.startswith((source.name, "vault.", "secret.")):
        raise UsageError(f"{target} is one of the console's own files. Choose another.")
    if target.exists() and (not target.is_file() or _start_of(target) not in (b"", SQLITE_HEADER)):
        raise UsageError(f"{target} exists and is not an earlier backup. Name a new file.")
    with draft_of(target) as draft:
        _copy(source, draft)
        put_in_place(draft, target)


def restore_backup(source: Path) -> Path | None:
    """Gives the folder that now holds the database which was there before."""
    target = database_path()
    if _start_of(source) != SQLITE_HEADER:
        raise BackupError(f"{source} is not a file from `airscript backup`. If it is compressed, unpack it.")
    with draft_of(target) as draft:
        _copy(source.resolve(), draft)
        _require_known_migrations(draft, source)
        give_to_folders_owner(draft)
        replaced = _set_aside(target)
        put_in_place(draft, target)
    return replaced


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(SQLITE_HEADER))


def _copy(source: Path, target: Path) -> None:
    """One snapshot, which holds up no writer, as a single file that has been checked."""
    try:
        with (
            closing(sqlite3.connect(f"{source.as_uri()}?mode=ro", uri=True, timeout=30)) as original,
            closing(sqlite3.connect(target, isolation_level=None)) as copy,
        ):
            original.backup(copy)
            copy.executescript("PRAGMA journal_mode=DELETE; PRAGMA secure_delete=ON")
            if (verdict := copy.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise BackupError(f"{source} is damaged: {' '.join(verdict.split())}.")
            for table in _tables(copy).intersection(TRANSIENT_TABLES):
                copy.execute(f"DELETE FROM {table}")
    except sqlite3.Error as error:
        raise BackupError(f"Cannot copy {source}: {error}.") from None


def _tables(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _require_known_migrations(copy: Path, source: Path) -> None:
    with closing(sqlite3.connect(copy)) as database:
        if not {"django_migrations", "vault_secret"} <= _tables(database):
            raise BackupError(f"{source} is the database of another program.")
        applied = set(database.execute("SELECT app, name FROM django_migrations"))
    known = MigrationLoader(None).disk_migrations
    if any(each not in known for each in applied if each[0] in ("functions_app", "vault")):
        raise BackupError(f"{source} is from a newer AirScript Console. Upgrade this one first.")


def _set_aside(database: Path) -> Path | None:
    """Moved rather than copied, since it may be damaged. Its log must not meet the restored file."""
    files = [Path(f"{database}{ending}") for ending in ("", "-wal", "-shm", "-journal")]
    if not any(file.exists() for file in files):
        return None
    prefix = f"replaced-{datetime.now(UTC):%Y%m%d-%H%M%S}-"
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=database.parent))
    for file in files:
        with suppress(FileNotFoundError):
            file.rename(folder / file.name)
    return folder
