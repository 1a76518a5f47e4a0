"""The console's own settings, on a data folder that lasts as long as the test run."""

import os
import tempfile

_folder = tempfile.TemporaryDirectory(prefix="airscript-tests-")
for _name in [name for name in os.environ if name.startswith("AIRSCRIPT_")]:
    del os.environ[_name]
os.environ["AIRSCRIPT_DATA_DIR"] = _folder.name

from console.settings import *  # noqa: E402, F403
from console.settings import DATA_DIR, DATABASES  # noqa: E402

# A file, as in production: calls reach the database from threads of their own.
DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "tests.sqlite3")}  # type: ignore[assignment]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
