"""What many tests start from, made once by the product and then copied: making it takes far longer."""

import os
import shutil
from functools import cache

from django.conf import settings
from django.db import connection, transaction

from functions_app.actions.bundled_functions import load_bundled_functions
from functions_app.models import AuditEntry, Function, Revision
from tests.support import postgres
from tests.support.forking import run_forked
from tests.support.paths import ROOT

SQLITE_FILE = "console.sqlite3"
_bundled_rows = {}


def add_bundled_functions():
    """Gives the empty test database the rows that `load_bundled_functions` writes."""
    if not _bundled_rows:
        load_bundled_functions()
        _bundled_rows.update(_rows_of(model._meta.db_table) for model in (Function, Revision, AuditEntry))
        return
    with transaction.atomic(), connection.cursor() as cursor:
        for table, rows in _bundled_rows.items():
            places = ", ".join(["%s"] * len(rows[0]))
            cursor.executemany(f"INSERT INTO {table} VALUES ({places})", rows)


def _rows_of(table):
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {table}")
        return table, cursor.fetchall()


def add_sqlite_tables(data_folder):
    """Gives a data folder a migrated and empty database, unless it has one."""
    if not (data_folder / SQLITE_FILE).exists():
        data_folder.mkdir(exist_ok=True)
        shutil.copy(_sqlite_template(), data_folder)


@cache
def _sqlite_template():
    return _migrate("sqlite_template") / SQLITE_FILE


@cache
def postgresql_template():
    """The name of a migrated and empty database on the shared server."""
    _migrate("postgresql_template", AIRSCRIPT_DATABASE_URL=postgres.shared_postgres().database("migrated"))
    return "migrated"


def _migrate(name, **variables):
    folder = settings.DATA_DIR / name
    env = {"PATH": os.environ["PATH"], "AIRSCRIPT_DATA_DIR": str(folder), **variables}
    done = run_forked(["manage", "migrate", "-v0"], env=env, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    return folder
