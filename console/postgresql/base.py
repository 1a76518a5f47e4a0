"""Django's PostgreSQL engine, made to keep what SQLite keeps and to outlive a restart of the database."""

import json
from typing import Any

from django.db.backends.postgresql import base, operations
from psycopg import Connection
from psycopg.abc import Buffer
from psycopg.types.string import StrDumperUnknown

from console.postgresql.connection import was_ended
from functions_app.json_types import Json
from functions_app.runtime.outputs import storable


class TextDumper(StrDumperUnknown):
    """Sends text with any NUL replaced. PostgreSQL refuses one even in a look-up, which should just miss."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(storable(obj))


class DatabaseOperations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Json, encoder: type[json.JSONEncoder] | None) -> str:
        """Sends JSON as text, where Django would send jsonb."""
        return json.dumps(value, cls=encoder)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations
    # Django's usual means, a field class with its own `db_type`, cannot give these types: the released
    # migrations name the stock fields, as do Django's and allauth's, and databases hold their columns so.
    data_types = {
        **base.DatabaseWrapper.data_types,
        # jsonb would reorder a result's keys, rewrite its numbers and refuse \u0000.
        # No query looks inside JSON.
        "JSONField": "text",
        # Without a length, as in SQLite. The actions bound lengths, with messages that say what to do.
        "CharField": "varchar",
    }

    def get_connection_params(self) -> dict[str, Any]:
        params: dict[str, Any] = super().get_connection_params()
        params["context"].register_dumper(str, TextDumper)
        return params

    def get_new_connection(self, conn_params: dict[str, Any]) -> Connection:
        """Takes a live connection from the pool, which replaces any dead ones that come first.

        CONN_HEALTH_CHECKS cannot do this. The pool's check sleeps 1, 2, 4... seconds between dead
        connections, so after a restart a request times out before it is through a full pool.
        """
        while True:
            connection: Connection = super().get_new_connection(conn_params)
            if not self.pool or not was_ended(connection):
                return connection
            connection.close()
            self.pool.putconn(connection)

    def close_if_health_check_failed(self) -> None:
        """Lets go of a dead connection. Django calls this before each query and transaction.

        Django's own checks nothing where there is a pool, and the pool checks only what it hands out.
        Neither would see the connections that the threads of calls keep.
        """
        if self.connection is None or self.in_atomic_block:
            return
        if was_ended(self.connection):
            self.connection.close()  # so that the pool replaces it
            self.close()
