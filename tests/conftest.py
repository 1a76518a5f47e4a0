import ipaddress
import socket

import pytest

from functions_app.limits import limits

pytest_plugins = ["tests.cast", "tests.live", "tests.servers", "tests.providers"]


@pytest.fixture
def set_limits(monkeypatch):
    def change(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"AIRSCRIPT_LIMIT_{name.upper()}", str(value))
        limits.cache_clear()

    yield change
    limits.cache_clear()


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
