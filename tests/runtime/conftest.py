import pytest

from functions_app.airscript.sandbox import pool
from tests.support.sandboxes import Sessions


@pytest.fixture
def sessions(monkeypatch):
    # A warm worker keeps the heap of earlier tests' calls, which can leave it too large to be parked.
    with monkeypatch.context() as patch:
        patch.setattr(pool, "IDLE_SECONDS", 0)
        pool.POOL._sweep()
    return Sessions(monkeypatch)


@pytest.fixture
def parking_at_once(monkeypatch):
    monkeypatch.setattr(pool, "LINGERING", 0)
