"""The console's own settings, on a data folder that lasts as long as the test run."""

import os
import tempfile

from tests.support import postgres

_folder = tempfile.TemporaryDirectory(prefix="airscript-tests-")
for _name in [name for name in os.environ if name.startswith("AIRSCRIPT_")]:
    del os.environ[_name]
os.environ["AIRSCRIPT_DATA_DIR"] = _folder.name
if postgres.EVERYWHERE:
    os.environ["AIRSCRIPT_DATABASE_URL"] = postgres.shared_postgres().url("airscript")

from console.settings import *  # noqa: E402, F403
from console.settings import DATA_DIR, DATABASES  # noqa: E402

# The commands that tests run must not inherit it.
if not os.environ.pop("AIRSCRIPT_DATABASE_URL", None):
    # A file, as in production: calls reach the database from threads of their own.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "tests.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
