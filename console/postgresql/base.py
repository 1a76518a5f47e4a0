"""Django's PostgreSQL engine, made to keep what SQLite keeps and to outlive a restart of the database."""

import json
import select
from typing import Any

from django.db.backends.postgresql import base, operations
from psycopg.abc import Buffer
from psycopg.types.string import StrDumperUnknown

from functions_app.runtime.outputs import storable

# Otherwise a machine that loses power in a transaction keeps its locks, and calls waiting, for two hours.
NOTICE_SILENCE = (
    "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3; "
    "SET tcp_user_timeout = '30s'"
)


class TextDumper(StrDumperUnknown):
    """PostgreSQL refuses NUL even in a look-up, where it should just match nothing."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(storable(obj))


class DatabaseOperations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: type[json.JSONEncoder] | None) -> str:
        return json.dumps(value, cls=encoder)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations
    data_types = {
        **base.DatabaseWrapper.data_types,
        # jsonb would reorder a result's keys and rewrite its numbers. No query looks inside JSON.
        "JSONField": "text",
        # The actions bound lengths, with messages that say what to do.
        "CharField": "varchar",
    }

    def get_connection_params(self) -> dict[str, Any]:
        params: dict[str, Any] = super().get_connection_params()
        params["context"].register_dumper(str, TextDumper)
        return params

    def _configure_connection(self, connection: Any) -> Any:
        connection.execute(NOTICE_SILENCE)
        return super()._configure_connection(connection)  # type: ignore[misc]

    def get_new_connection(self, conn_params: Any) -> Any:
        # The pool's own check costs a round trip, and sleeps longer after each dead connection.
        while _was_ended(connection := super().get_new_connection(conn_params)) and self.pool:
            connection.close()
            self.pool.putconn(connection)
        return connection

    def close_if_health_check_failed(self) -> None:
        """Django asks before each query and transaction. The threads of calls keep their connections."""
        if self.connection is not None and not self.in_atomic_block and _was_ended(self.connection):
            self.connection.close()
            self.close()


def _was_ended(connection: Any) -> bool:
    """All that a server says to an idle connection is goodbye."""
    if connection.closed:
        return True
    poller = select.poll()
    poller.register(connection.fileno(), select.POLLIN)
    return bool(poller.poll(0))
