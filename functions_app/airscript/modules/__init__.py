"""The modules that code may import, and the setting AIRSCRIPT_MODULES, which narrows them."""

import os
from difflib import get_close_matches
from functools import lru_cache

from functions_app.limits import SettingError

# Those that the sandbox has itself. Where `supplied/` has a file of the same name, that one adds to it.
BUILT_IN = (
    *("base64", "binascii", "bisect", "collections", "copy", "csv", "dataclasses", "datetime", "decimal"),
    *("functools", "hashlib", "itertools", "json", "math", "random", "re", "statistics", "time", "typing"),
    "unicodedata",
)
# Those that are only what `supplied/` makes of them.
SUPPLIED = (
    "asyncio",
    "heapq",
    "hmac",
    "html",
    "io",
    "string",
    "textwrap",
    "urllib.parse",
    "uuid",
)
MODULES = tuple(sorted(BUILT_IN + SUPPLIED))


def allowed_modules() -> tuple[str, ...]:
    """Gives the modules that may be imported here, in order. It raises SettingError for a bad value."""
    return _chosen_modules(os.environ.get("AIRSCRIPT_MODULES", ""))


@lru_cache(maxsize=1)
def _chosen_modules(setting: str) -> tuple[str, ...]:
    names = setting.replace(",", " ").split()
    if not names:
        return MODULES
    for name in names:
        if name not in MODULES:
            raise SettingError(_not_a_module(name))
    # `json` needs no import, so no setting can take it away.
    return tuple(sorted({"json", *names}))


def _not_a_module(name: str) -> str:
    message = f"AIRSCRIPT_MODULES names {name!r}, which is not one of AirScript's modules."
    if similar := get_close_matches(name, MODULES, n=1):
        message += f" Did you mean {similar[0]}?"
    return f"{message} Choose from: {', '.join(MODULES)}."
