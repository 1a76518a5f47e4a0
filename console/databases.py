"""The database's settings: SQLite in the data folder, or PostgreSQL at AIRSCRIPT_DATABASE_URL."""

import os
import re
from pathlib import Path
from typing import Any

from functions_app.limits import SettingError

# Calls keep seven of the connections: the four `database` threads, and those of the ledger, keys and store.
# Searches, toolboxes, housekeeping, pages and the rest of the API take turns at the others.
POOL = {"min_size": 1, "max_size": 16, "timeout": 10, "max_idle": 60, "reconnect_timeout": 5}
# Without these, a database whose machine vanishes would be waited for for hours.
PATIENCE = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
BAD_URL = (
    "AIRSCRIPT_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:5432/NAME, "
    "with any @, / or % in the password percent-encoded. Leave it unset for SQLite."
)


def database_settings(folder: Path) -> dict[str, Any]:
    if url := os.environ.get("AIRSCRIPT_DATABASE_URL", "").strip():
        return _postgresql(url)
    return _sqlite(folder / "console.sqlite3")


def _sqlite(path: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": path,
        "OPTIONS": {
            # A transaction that reads and then writes fails at once under load unless it locks first.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            # secure_delete: a plain value that became a secret must not linger in a free page.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON",
        },
    }


def _postgresql(url: str) -> dict[str, Any]:
    # psycopg is imported late, so that a console on SQLite does not load it.
    from console.postgresql.connection import WatchedConnection

    parts = _parts_of(url)
    pool = {**POOL, "connection_class": WatchedConnection}
    return {
        "ENGINE": "console.postgresql",
        "NAME": parts.pop("dbname"),
        "USER": parts.pop("user", ""),
        "PASSWORD": parts.pop("password", ""),
        "HOST": parts.pop("host", ""),
        "PORT": parts.pop("port", ""),
        # The parts that are left, such as sslmode, go to libpq.
        "OPTIONS": {"application_name": "airscript", **PATIENCE, **parts, "pool": pool},
    }


def _parts_of(url: str) -> dict[str, str]:
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        parts = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (ProgrammingError, UnicodeError):
        # libpq's own message may quote the password.
        raise SettingError(BAD_URL) from None
    database = parts.get("dbname", "")
    if not 0 < len(database) < 64:
        raise SettingError(BAD_URL)
    # A stray @ or / in the password moves a piece of it into another part, which a later error would quote.
    if "@" in database or "@" in parts.get("host", "") or not re.fullmatch("[0-9,]*", parts.get("port", "")):
        raise SettingError(BAD_URL)
    return parts
