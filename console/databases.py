"""The database's settings: SQLite in the data folder, or PostgreSQL at AIRSCRIPT_DATABASE_URL."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from functions_app.limits import SettingError

# Calls keep five of them, one for each thread in functions_app/database.py.
# Pages and the rest of the API take turns at the others.
POOL = {"min_size": 1, "max_size": 16, "timeout": 10, "max_idle": 60, "reconnect_timeout": 5}
# Without these, a database whose machine vanishes would be waited for for hours.
PATIENCE = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
BAD_URL = (
    "AIRSCRIPT_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:5432/NAME, "
    "with any @, / or % in the password percent-encoded. Leave it unset for SQLite."
)


def database_settings(folder: Path) -> dict[str, Any]:
    url = os.environ.get("AIRSCRIPT_DATABASE_URL", "").strip()
    return _postgresql(url) if url else _sqlite(folder / "console.sqlite3")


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
    parts = _parts_of(url)
    names = {"NAME": "dbname", "USER": "user", "PASSWORD": "password", "HOST": "host", "PORT": "port"}
    return {
        "ENGINE": "console.postgresql",
        **{setting: parts.pop(part, "") for setting, part in names.items()},
        "OPTIONS": {"application_name": "airscript", **PATIENCE, **parts, "pool": POOL},
    }


def _parts_of(url: str) -> dict[str, Any]:
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    # libpq's messages may quote the password, and a stray @ or / moves a piece of it into another part.
    with suppress(ProgrammingError, UnicodeError):
        parts: dict[str, Any] = conninfo_to_dict(url)
        name, host, port = (parts.get(part, "") for part in ("dbname", "host", "port"))
        if 0 < len(name) < 64 and "@" not in name + host and re.fullmatch("[0-9,]*", port):
            return parts
    raise SettingError(BAD_URL)
