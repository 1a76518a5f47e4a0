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

from functions_app.limits import SettingError, limits
from functions_app.outbound.addresses import allowed_private
from vault.keyfiles import locked


def start_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    # Read now, so that a mistyped setting stops the start rather than a call.
    limits()
    allowed_private()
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
    """For a command that must not take a mistyped folder for an empty console."""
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
    known = MigrationLoader(None).disk_migrations
    return any(each not in known for each in applied if each[0] in ("functions_app", "vault"))


def _refuse_newer_database() -> None:
    if is_from_newer_version(MigrationRecorder(connection).applied_migrations()):
        raise SettingError(
            "The database is from a newer version. Upgrade this one, or restore a backup from before."
        )


def key_warning() -> str | None:
    from vault.keyring import key_file_fault
    from vault.status import secrets_without_key

    fault = key_file_fault()
    if not (count := secrets_without_key().count()):
        return fault
    source = "AIRSCRIPT_VAULT_KEYS" if settings.VAULT_KEYS else settings.VAULT_KEY_FILE
    return (f"{fault} " if fault else "") + (
        f"The vault's key is missing for {count:,} of its values, and calls that need one of them fail. "
        f"Put the key back in {source}, or enter the values again: see Platform, Vault."
    )


def using_data() -> AbstractContextManager[None]:
    return locked(settings.DATA_DIR / "serving.lock", fcntl.LOCK_SH)


@contextmanager
def using_data_alone() -> Iterator[None]:
    with ExitStack() as held:
        try:
            held.enter_context(locked(settings.DATA_DIR / "serving.lock", fcntl.LOCK_EX | fcntl.LOCK_NB))
        except BlockingIOError:
            raise SettingError(f"A server is using {settings.DATA_DIR}. Stop it first.") from None
        yield


@contextmanager
def _turn_at_database() -> Iterator[None]:
    """Of the servers that start at once, one migrates while the others wait."""
    on_sqlite = connection.vendor == "sqlite"
    try:
        with locked(settings.DATA_DIR / "starting.lock") if on_sqlite else _locked_postgresql():
            yield
    except DatabaseError as error:
        name, reason = connection.settings_dict["NAME"], " ".join(str(error).split()).rstrip(".")
        where = name if on_sqlite else f"{name} of AIRSCRIPT_DATABASE_URL"
        raise SettingError(f"Cannot use the database {where}: {reason}.") from None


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
