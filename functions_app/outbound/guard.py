"""Applies the address rules to the address being connected to, so that no DNS answer can get round them."""

import socket
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import aiohttp
from aiohttp.connector import Connection

from functions_app.outbound.addresses import Allowance, entry_for, is_allowed, is_public, parse_address


@dataclass
class Guard:
    """The rules for one hop, and what they decided. A host may have several addresses."""

    allowances: tuple[Allowance, ...]
    allowed_only: bool
    refused: list[str] = field(default_factory=list)
    admitted: bool = False

    def check(self, host: str, port: int) -> None:
        address = parse_address(host)
        if address and (
            is_allowed(address, port, self.allowances) or (is_public(address) and not self.allowed_only)
        ):
            self.admitted = True
            return
        self.refused.append(entry_for(address, port) if address else host)
        # An OSError, so that aiohttp goes on to the host's next address.
        raise PermissionError("refused by the guard")

    def refusal(self, host: str) -> str:
        entry = min(self.refused)  # IPv4 sorts first, and is what most people know their server by.
        cause = (
            f"This request needs HTTPS, so plain HTTP to {host} was refused. Use an https:// URL."
            if self.allowed_only
            else f"The request to {host} was refused, because that is a private or reserved address."
        )
        return (
            f"{cause} If the server is yours, whoever runs the console can add {entry} "
            "to the setting AIRSCRIPT_ALLOW_PRIVATE and restart it."
        )


current_guard: ContextVar[Guard] = ContextVar("current_guard")


class GuardedConnector(aiohttp.TCPConnector):
    def __init__(self) -> None:
        # No cap, or slow calls would hold up the rest. Many servers drop an idle connection after five
        # seconds, and a POST that meets one as it closes cannot be retried.
        super().__init__(limit=0, keepalive_timeout=4, socket_factory=_guarded_socket)

    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        """Checks a reused connection too, since it may have been opened under laxer rules."""
        connection = await super().connect(*args, **kwargs)
        try:
            if not (peer := connection.transport and connection.transport.get_extra_info("peername")):
                raise aiohttp.ServerDisconnectedError
            current_guard.get().check(*peer[:2])
        except BaseException:
            connection.close()
            raise
        return connection


def _guarded_socket(info: aiohttp.AddrInfoType) -> socket.socket:
    family, kind, protocol, _, address = info
    current_guard.get().check(*address[:2])
    return socket.socket(family, kind, protocol)
