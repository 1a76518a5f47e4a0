import gc
import ipaddress
import socket
import threading

import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.db.models.signals import post_migrate
from django.test import modify_settings
from django.test.client import ClientHandler
from django.utils import timezone

from functions_app.limits import limits
from functions_app.queries import own_prompts, toolbox
from tests.support import postgres

pytest_plugins = [
    "tests.support.api_desk",
    "tests.support.cast",
    "tests.support.rate_limits",
    "tests.support.live",
    "tests.support.servers",
    "tests.support.outside_provider",
    "tests.support.oauth_provider",
    "tests.support.calcom_server",
    "tests.support.twilio_server",
    "tests.support.syncing",
    "tests.support.trials",
    "tests.support.voice_platforms",
]


def pytest_configure():
    """Keeps Django from writing its permissions anew after each test. The console has its own roles."""
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)


def pytest_collection_modifyitems(config, items):
    """A run on PostgreSQL leaves out what would only repeat the run on SQLite."""
    if postgres.EVERYWHERE:
        config.hook.pytest_deselected(items=[item for item in items if not _depends_on_the_database(item)])
        items[:] = filter(_depends_on_the_database, items)


def pytest_runtest_setup():
    """Keeps the garbage collector to each test's own objects.

    Going through all that a test run holds takes about half a second. Where that fell inside a budget of
    processor time, such as the validator's, a correct input would be refused as too slow.
    """
    gc.collect()
    gc.freeze()


def _depends_on_the_database(item):
    fixtures = set(item.fixturenames)
    uses_one = fixtures & {"db", "transactional_db", "start_console"} or item.get_closest_marker("django_db")
    return uses_one and not fixtures & {"page", "postgresql", "sqlite"}


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings):
    if postgres.EVERYWHERE:
        postgres.shared_postgres().start()


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_keepdb):
    """PostgreSQL's goes with its server. Dropping it would fail on the connections that calls keep."""
    return django_db_keepdb or postgres.EVERYWHERE


@pytest.fixture(scope="session", autouse=True)
def clients_without_static_files():
    """Each of Django's test clients would first go through every static file, for a quarter of a second.

    `served` and a `Console` serve them as in production.
    """
    without = modify_settings(MIDDLEWARE={"remove": "servestatic.middleware.ServeStaticMiddleware"})
    load = without(ClientHandler.load_middleware)
    lock = threading.Lock()

    def load_in_turn(handler):
        """Settings are changed for the whole process, and some tests make clients in several threads."""
        with lock:
            load(handler)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ClientHandler, "load_middleware", load_in_turn)
        yield


@pytest.fixture
def set_limits(monkeypatch):
    def change(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"AIRSCRIPT_LIMIT_{name.upper()}", str(value))
        limits.cache_clear()

    yield change
    limits.cache_clear()


@pytest.fixture(autouse=True)
def one_time_in_instructions(monkeypatch):
    """Instructions tell the time to the minute, so two answers would differ whenever a minute turned.

    Transfer hours go by the same clock.
    """
    moment = timezone.now()
    for module in (own_prompts, toolbox):
        monkeypatch.setattr(module, "now", lambda: moment)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """A test that looks up or connects to another machine fails instead."""

    def require_loopback(host):
        try:
            local = host in (None, "", "localhost") or ipaddress.ip_address(host).is_loopback
        except ValueError:
            local = False
        if not local:
            pytest.fail(f"Tests must stay on loopback, not reach {host!r}")

    connect, look_up = socket.socket.connect, socket.getaddrinfo

    def guarded_connect(self, address):
        if isinstance(address, tuple):
            require_loopback(address[0])
        return connect(self, address)

    def guarded_look_up(host, *args, **kwargs):
        require_loopback(host.decode() if isinstance(host, bytes) else host)
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket.socket, "connect", guarded_connect)
    monkeypatch.setattr(socket, "getaddrinfo", guarded_look_up)
