"""Getting Django and the data folder ready for a command."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

import django
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from functions_app.airscript.modules import allowed_modules
from functions_app.limits import SettingError, limits
from functions_app.outbound.addresses import allowed_private
from vault.keyfiles import locked


def start_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    # Read now, so that a mistyped setting stops the start rather than a call.
    limits()
    allowed_private()
    allowed_modules()
    django.setup()


def prepare_data() -> None:
    """Migrates the database, makes the vault's first key and loads the bundled functions."""
    from functions_app.actions.bundled_functions import load_bundled_functions
    from vault.store import ensure_key

    with _turn_at_database():
        _refuse_newer_database()
        call_command("migrate", verbosity=0)
        call_command("createcachetable", verbosity=0)
        ensure_key()
        load_bundled_functions()


def require_data() -> None:
    """Refuses a database that is empty or of another version, so a mistyped folder is not a new console."""
    from django.db.migrations.executor import MigrationExecutor

    with _turn_at_database():
        _refuse_newer_database()
        executor = MigrationExecutor(connection)
        if not executor.loader.applied_migrations:
            raise SettingError(
                f"There is no console in {connection.settings_dict['NAME']}. "
                "Set AIRSCRIPT_DATA_DIR or AIRSCRIPT_DATABASE_URL as for the server."
            )
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            raise SettingError("The database is from an older version. Start `airscript serve` first.")


def is_from_newer_version(applied: Iterable[tuple[str, str]]) -> bool:
    """Tells whether the applied migrations, as (app, name), include one of ours that this code lacks."""
    known = MigrationLoader(None).disk_migrations
    ours = [(app, name) for app, name in applied if app in ("functions_app", "vault")]
    return any(migration not in known for migration in ours)


def _refuse_newer_database() -> None:
    if is_from_newer_version(MigrationRecorder(connection).applied_migrations()):
        raise SettingError(
            "The database is from a newer version. Upgrade this one, or restore a backup from before."
        )


def key_warning() -> str | None:
    """Says what is wrong with the vault's keys, if anything."""
    from vault.keyring import key_file_fault
    from vault.status import secrets_without_key

    fault = key_file_fault()
    count = secrets_without_key().count()
    if not count:
        return fault
    source = "AIRSCRIPT_VAULT_KEYS" if settings.VAULT_KEYS else settings.VAULT_KEY_FILE
    warning = (
        f"The vault's key is missing for {count:,} of its values, and calls that need one of them fail. "
        f"Put the key back in {source}, or enter the values again: see Platform, Vault."
    )
    if fault:
        return f"{fault} {warning}"
    return warning


def using_data() -> AbstractContextManager[None]:
    """Marks the data folder as in use by a server. Any number may hold it at once."""
    return locked(settings.DATA_DIR / "serving.lock", fcntl.LOCK_SH)


@contextmanager
def using_data_alone() -> Iterator[None]:
    """Keeps servers out of the data folder. Raises SettingError if one is using it."""
    with ExitStack() as held:
        try:
            held.enter_context(locked(settings.DATA_DIR / "serving.lock", fcntl.LOCK_EX | fcntl.LOCK_NB))
        except BlockingIOError:
            raise SettingError(f"A server is using {settings.DATA_DIR}. Stop it first.") from None
        yield


@contextmanager
def _turn_at_database() -> Iterator[None]:
    """Waits for this process's turn: of the servers that start at once, one migrates and the others wait."""
    database = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        turn = locked(settings.DATA_DIR / "starting.lock")
    else:
        turn = _locked_postgresql()
        database = f"{database} of AIRSCRIPT_DATABASE_URL"
    try:
        with turn:
            yield
    except DatabaseError as error:
        reason = " ".join(str(error).split()).rstrip(".")
        raise SettingError(f"Cannot use the database {database}: {reason}.") from None


@contextmanager
def _locked_postgresql() -> Iterator[None]:
    from console.postgresql.connection import WatchedConnection

    # Not from the pool, which would wait and then say only that it had waited.
    options = connection.get_connection_params()
    with connection.wrap_database_errors, WatchedConnection.connect(**options, autocommit=True) as own:
        if own.info.parameter_status("server_encoding") != "UTF8":
            raise DatabaseError("it must be created with the encoding UTF8")
        own.execute("SELECT pg_advisory_lock(hashtext('airscript start'))")
        yield
