"""Applies the address rules to the address being connected to, so that no DNS answer can get round them."""

import socket
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import aiohttp
from aiohttp.connector import Connection

from functions_app.outbound.addresses import (
    Address,
    Allowance,
    entry_for,
    is_allowed,
    is_public,
    parse_address,
)


@dataclass
class Guard:
    """The rules for one hop, and what they decided. A host may have several addresses."""

    allowances: tuple[Allowance, ...]
    # When set, a public address too has to be among the allowances.
    allowed_only: bool
    refused: list[str] = field(default_factory=list)
    admitted: bool = False
    # How many connections were ready for the request. Before the first, none of it has left.
    connections: int = 0

    def check(self, host: str, port: int) -> None:
        """Notes whether this address may be connected to, and raises PermissionError if not."""
        address = parse_address(host)
        if address is None:
            self.refused.append(host)
        elif self._admits(address, port):
            self.admitted = True
            return
        else:
            self.refused.append(entry_for(address, port))
        # An OSError, so that aiohttp goes on to the host's next address.
        raise PermissionError("refused by the guard")

    def _admits(self, address: Address, port: int) -> bool:
        if is_allowed(address, port, self.allowances):
            return True
        return is_public(address) and not self.allowed_only

    def refusal(self, host: str) -> str:
        """Tells an admin why every address of the host was refused, and how to let one in."""
        entry = min(self.refused)  # IPv4 sorts first, and is what most people know their server by.
        if self.allowed_only:
            cause = f"This request needs HTTPS, so plain HTTP to {host} was refused. Use an https:// URL."
        else:
            cause = f"The request to {host} was refused, because that is a private or reserved address."
        return (
            f"{cause} If the server is yours, whoever runs the console can add {entry} "
            "to the setting AIRSCRIPT_ALLOW_PRIVATE and restart it."
        )


current_guard: ContextVar[Guard] = ContextVar("current_guard")


class GuardedConnector(aiohttp.TCPConnector):
    """A connector that asks `current_guard` before it opens or reuses a connection."""

    def __init__(self) -> None:
        # No cap, or slow calls would hold up the rest. Many servers drop an idle connection after five
        # seconds, and a POST that meets one as it closes cannot be retried.
        super().__init__(limit=0, keepalive_timeout=4, socket_factory=_guarded_socket)

    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        """Checks a reused connection too, since it may have been opened under laxer rules."""
        guard = current_guard.get()
        connection = await super().connect(*args, **kwargs)
        try:
            host, port = _peer_of(connection)
            guard.check(host, port)
        except BaseException:
            connection.close()
            raise
        guard.connections += 1
        return connection


def _peer_of(connection: Connection) -> tuple[str, int]:
    if connection.transport is None:
        raise aiohttp.ServerDisconnectedError
    peer = connection.transport.get_extra_info("peername")
    if not peer:
        raise aiohttp.ServerDisconnectedError
    return peer[0], peer[1]


def _guarded_socket(info: aiohttp.AddrInfoType) -> socket.socket:
    family, kind, protocol, _, address = info
    current_guard.get().check(*address[:2])
    return socket.socket(family, kind, protocol)
