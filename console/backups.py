"""Copying a SQLite console's database out, and back in."""

import sqlite3
import tempfile
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.db import connection

from console.cli import UsageError
from console.startup import is_from_newer_version
from vault.keyfiles import draft_of, give_to_folders_owner, put_in_place

SQLITE_HEADER = b"SQLite format 3\0"
# Bytes 18 and 19 of a backup. A console's own database has a write-ahead log, and says so there.
WITHOUT_LOG = b"\1\1"
OWN_TABLES = {"django_migrations", "vault_secret"}
# A session in a backup would sign its reader in, and the servers that ran then are not running.
TRANSIENT_TABLES = ("django_session", "vault_keyholder", "functions_app_lease")


class BackupError(Exception):
    """Why a file is no good as a backup."""


def database_path() -> Path:
    if connection.vendor != "sqlite":
        raise UsageError("This console is on PostgreSQL. Use pg_dump and pg_restore for it.")
    return Path(settings.DATABASES["default"]["NAME"])


def write_backup(target: Path) -> None:
    """Copies the database into a file, which may replace an earlier backup but nothing else."""
    source = database_path()
    target = target.resolve()
    no_console = UsageError(f"There is no console in {source.parent}. Set AIRSCRIPT_DATA_DIR to its folder.")
    if not source.exists():
        raise no_console
    if target.is_relative_to(source.parent) and target.name.startswith((source.name, "vault.", "secret.")):
        raise UsageError(f"{target} is one of the console's own files. Choose another.")
    if target.exists() and not _may_be_replaced(target):
        raise UsageError(f"{target} exists and is not an earlier backup. Name a new file.")
    with draft_of(target) as draft:
        _copy(source, draft)
        if not _holds_a_console(draft):
            raise no_console
        put_in_place(draft, target)


def restore_backup(source: Path) -> Path | None:
    """Puts a backup in the database's place. Gives the folder that the old database went to, if any."""
    target = database_path()
    if not _start_of(source).startswith(SQLITE_HEADER):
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
        return file.read(20)


def _may_be_replaced(file: Path) -> bool:
    """Tells whether the file is empty or an earlier backup."""
    if not file.is_file():
        return False
    start = _start_of(file)
    return not start or (start.endswith(WITHOUT_LOG) and _holds_a_console(file))


def _holds_a_console(file: Path) -> bool:
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
        return _tables(database) >= OWN_TABLES
    return False


def _copy(source: Path, target: Path) -> None:
    """Copies one snapshot of a database into a single file, and checks it. No writer is held up."""
    try:
        with (
            closing(sqlite3.connect(f"{source.as_uri()}?mode=ro", uri=True, timeout=30)) as original,
            closing(sqlite3.connect(target, isolation_level=None)) as copy,
        ):
            original.backup(copy)
            copy.executescript("PRAGMA journal_mode=DELETE; PRAGMA secure_delete=ON")
            verdict = copy.execute("PRAGMA integrity_check(1)").fetchone()[0]
            if verdict != "ok":
                raise BackupError(f"{source} is damaged: {' '.join(verdict.split())}.")
            for table in _tables(copy).intersection(TRANSIENT_TABLES):
                copy.execute(f"DELETE FROM {table}")
    except sqlite3.Error as error:
        raise BackupError(f"Cannot copy {source}: {error}.") from None


def _tables(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _require_known_migrations(copy: Path, source: Path) -> None:
    if not _holds_a_console(copy):
        raise BackupError(f"{source} is the database of another program.")
    with closing(sqlite3.connect(copy)) as database:
        applied = set(database.execute("SELECT app, name FROM django_migrations"))
    if is_from_newer_version(applied):
        raise BackupError(f"{source} is from a newer AirScript Console. Upgrade this one first.")


def _set_aside(database: Path) -> Path | None:
    """Moves the database into a new folder, with its log, which must not meet the restored file.

    It is moved rather than copied, since it may be damaged.
    """
    files = [Path(f"{database}{ending}") for ending in ("", "-wal", "-shm", "-journal")]
    if not any(file.exists() for file in files):
        return None
    prefix = f"replaced-{datetime.now(UTC):%Y%m%d-%H%M%S}-"
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=database.parent))
    for file in files:
        with suppress(FileNotFoundError):
            file.rename(folder / file.name)
    return folder
