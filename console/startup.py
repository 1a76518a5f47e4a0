"""Getting Django and the data folder ready for a command."""

import os

import django
from django.core.management import call_command
from django.db import DatabaseError, connection

from functions_app.limits import SettingError, limits
from functions_app.runtime.addresses import allowed_private


def start_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
    # Read now, so that a mistyped setting stops the start rather than a call.
    limits()
    allowed_private()
    django.setup()


def prepare_data() -> None:
    """Migrates the database, makes the vault's first key and loads the bundled functions."""
    from functions_app.actions.bundled import load_bundled_functions
    from vault.store import ensure_key

    try:
        call_command("migrate", verbosity=0)
    except DatabaseError as error:
        raise SettingError(f"Cannot use the database {connection.settings_dict['NAME']}: {error}.") from None
    call_command("createcachetable", verbosity=0)
    ensure_key()
    load_bundled_functions()
