"""A connection to PostgreSQL at which either end notices that the other has gone."""

import select
from typing import Any, Self

import psycopg

# Otherwise a machine that loses power in a transaction keeps its locks, and calls waiting, for two hours.
# Not in libpq's `options`, which would replace the operator's own, and which a pooler may refuse.
NOTICE_SILENCE = (
    "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3; "
    "SET tcp_user_timeout = '30s'"
)


class WatchedConnection(psycopg.Connection):
    @classmethod
    def connect(cls, conninfo: str = "", **options: Any) -> Self:
        """Connects, and has the server hang up if this machine falls silent. Pass `autocommit=True`."""
        connection = super().connect(conninfo, **options)
        connection.execute(NOTICE_SILENCE)
        return connection


def was_ended(connection: psycopg.Connection) -> bool:
    """Tells whether the server has ended an idle connection, without a round trip.

    All that a server says to an idle connection is goodbye, so anything to read means that it has.
    """
    if connection.closed:
        return True
    poller = select.poll()
    poller.register(connection.fileno(), select.POLLIN)
    return bool(poller.poll(0))
