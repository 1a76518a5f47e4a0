"""A data folder that the first release wrote, kept as text in `first_release_data/`.

| File | Holds |
|---|---|
| `rows.yaml` | The database, by table |
| `vault.keys`, `secret.key` | The key files, which guard nothing else |
| `handed_out.yaml` | What that console gave its users: API keys, a cookie, links, codes and a pulled folder |

`write_first_release.py` made them. Rows go in and out through the models as they were in that release, so the
same text serves both databases.
"""

import shutil
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path
from uuid import UUID

import yaml
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ModelState

from tests.support.paths import ROOT

FIXTURE = Path(__file__).with_name("first_release_data")
KEY_FILES = ("vault.keys", "secret.key")
LAST_MIGRATIONS = [
    ("functions_app", "0011_shared_texts"),
    ("vault", "0002_key_holders"),
    ("contenttypes", "0002_remove_content_type_name"),
    ("auth", "0012_alter_user_first_name_max_length"),
    ("sessions", "0001_initial"),
    ("account", "0009_emailaddress_unique_primary_email"),
    ("mfa", "0003_authenticator_type_uniq"),
    ("socialaccount", "0006_alter_socialaccount_extra_data"),
]
# Django fills these whenever it migrates.
FILLED_BY_MIGRATING = {"django_content_type", "auth_permission"}
TOKEN, LOCKED_TOKEN, MODEL_KEY = "old-token-51c7e2", "old-locked-8d03aa", "old-model-key-77b1f4"
CALLER = "+14155550100"


def handed_out():
    return yaml.safe_load((FIXTURE / "handed_out.yaml").read_text(encoding="utf-8"))


def stand_ins(shop, calcom, identity):
    """Gives each text that depends on a loopback server's port, by the text that the fixture has for it."""
    return {
        "https://shop.example.com": shop.url,
        "https://calendar.example.com": calcom.url,
        "https://id.example.com": identity.server.url,
        _issuer_id("https://id.example.com"): _issuer_id(identity.server.url),
    }


def _issuer_id(url):
    """Gives the start of an identity's stored id."""
    return sha256(url.encode()).hexdigest()[:16]


def released_rows(addresses):
    """Gives the fixture's rows by table, as if written an hour or two ago with these servers."""
    text = (FIXTURE / "rows.yaml").read_text(encoding="utf-8")
    for stored, live in addresses.items():
        text = text.replace(stored, live)
    tables = yaml.safe_load(text)
    age = datetime.now(UTC) - tables["functions_app_auditentry"][-1]["at"]
    # By whole hours, since runs are added up by the hour.
    shift = timedelta(hours=age // timedelta(hours=1) - 1)
    return {table: [_shifted(row, shift) for row in rows] for table, rows in tables.items()}


def _shifted(row, shift):
    times = {column: value + shift for column, value in row.items() if isinstance(value, datetime)}
    return row | times


def install(console, tables):
    """Gives a console that has never run the first release's key files and schema, and these rows."""
    console.data.mkdir(mode=0o700)
    for name in KEY_FILES:
        shutil.copy(FIXTURE / name, console.data)
        (console.data / name).chmod(0o600)
    (console.folder / "rows.yaml").write_text(as_yaml(tables), encoding="utf-8")
    _run_in(console, "load")


def stored_rows(console):
    """Gives what a console's database now holds in the first release's tables and columns."""
    _run_in(console, "dump")
    return yaml.safe_load((console.folder / "rows.yaml").read_text(encoding="utf-8"))


def _run_in(console, function):
    """The test's own process is tied to another database."""
    command = f"from tests.support.first_release import {function}; {function}('rows.yaml')"
    done = console.run("manage", "shell", "--no-imports", "-c", command, PYTHONPATH=str(ROOT))
    assert done.returncode == 0, done.stderr


def load(path):
    """Migrates an empty database as far as the first release, and stores the file's rows."""
    for app, migration in LAST_MIGRATIONS:
        call_command("migrate", app, migration, verbosity=0)
    call_command("createcachetable", verbosity=0)
    by_table = _released_models()
    with transaction.atomic(), connection.cursor() as cursor:
        for table, rows in yaml.safe_load(Path(path).read_text(encoding="utf-8")).items():
            for row in rows:
                # Raw, or the fields that date themselves would do so again.
                by_table[table](**row).save_base(raw=True, force_insert=True)
        for statement in connection.ops.sequence_reset_sql(no_style(), by_table.values()):
            cursor.execute(statement)


def dump(path):
    tables = {table: _rows_of(model) for table, model in _released_models().items()}
    Path(path).write_text(as_yaml(tables), encoding="utf-8")


def _rows_of(model):
    """Leaves out a table or column that has gone since, for the test to judge."""
    table = model._meta.db_table
    if table not in connection.introspection.table_names():
        return []
    with connection.cursor() as cursor:
        present = {column.name for column in connection.introspection.get_table_description(cursor, table)}
    columns = [field.attname for field in model._meta.concrete_fields if field.column in present]
    return list(model.objects.order_by("pk").values(*columns))


def _released_models():
    state = MigrationLoader(None).project_state(LAST_MIGRATIONS)
    # The cache has a table, but no model.
    cache_fields = [
        ("cache_key", models.CharField(primary_key=True)),
        ("value", models.TextField()),
        ("expires", models.DateTimeField()),
    ]
    state.add_model(ModelState("cache", "Entry", cache_fields, {"db_table": "console_cache"}))
    by_table = {model._meta.db_table: model for model in state.apps.get_models(include_auto_created=True)}
    return {table: by_table[table] for table in sorted(by_table.keys() - FILLED_BY_MIGRATING)}


class _Dumper(yaml.SafeDumper):
    """Writes code and prompts line by line, and repeats a value rather than refer to it."""

    def ignore_aliases(self, data):
        return True

    def represent_text(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(UUID, lambda dumper, value: dumper.represent_str(str(value)))


def as_yaml(data):
    return yaml.dump(data, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=110)
