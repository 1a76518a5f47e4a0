"""The libraries that an editor's text imports, as the links above the code show them."""

import re
from typing import NamedTuple

from functions_app.airscript.libraries import MOST_LIBRARIES
from functions_app.formats.function.kinds import LIBRARY
from functions_app.formats.function.pair import Pair, PairReport
from functions_app.models import Service
from functions_app.queries.libraries import libraries_of

_IMPORT_LINE = re.compile(r"^[ \t]*(?:from lib import |(?:from|import) lib\.)(\w+)", re.MULTILINE)


class Import(NamedTuple):
    name: str
    bare_name: str
    exists: bool


def imports_of(scope: Service | None, pair: Pair, report: PairReport) -> list[Import]:
    """Lists the libraries that the code itself imports, and those that it would need created."""
    # Code that is being typed often cannot be parsed, and its links should not come and go with that.
    names = pair.imports or tuple(dict.fromkeys(_IMPORT_LINE.findall(pair.code)))
    names = tuple(name for name in names if not LIBRARY.name_rule(name))[:MOST_LIBRARIES]
    known = report.libraries
    if any(name not in known for name in names):
        known = libraries_of(scope)
    return [Import(LIBRARY.qualified(name), name, name in known) for name in names]
