import pytest

from tests.support.sandboxes import Sessions


@pytest.fixture
def sessions(monkeypatch):
    return Sessions(monkeypatch)
