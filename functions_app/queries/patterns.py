"""SQL's LIKE with a pattern of our own, which Django's look-ups would escape."""

import re
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Lookup
from django.db.models.sql.compiler import SQLCompiler


class Like(Lookup):
    """Matches text against a pattern in lower case, ignoring the case of A to Z."""

    prepare_rhs = False

    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Any:
        text, parameters = self.process_lhs(compiler, connection)
        if connection.vendor == "postgresql":
            # Several times as fast as ILIKE, and the same in every locale.
            text = f'lower(({text}) COLLATE "C")'
        return f"{text} LIKE %s ESCAPE '!'", [*parameters, self.rhs]


def literal(text: str) -> str:
    """Gives the piece of a pattern that matches just this text."""
    return re.sub(r"[!%_]", r"!\g<0>", text.lower())
