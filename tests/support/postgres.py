"""The PostgreSQL that a test run shares."""

import os
from functools import cache

from benchmarks.postgres import ENCODED_PASSWORD, PASSWORD, Postgres, programs

__all__ = ["ENCODED_PASSWORD", "EVERYWHERE", "PASSWORD", "Postgres", "programs", "shared_postgres"]

# Whether the whole suite runs on it, not only the tests that ask for it.
EVERYWHERE = os.environ.get("TESTS_DATABASE") == "postgresql"


@cache
def shared_postgres() -> Postgres:
    return Postgres("fsync = off", "full_page_writes = off")
