"""The modules that the console supplies to the sandbox, each an AirScript file named NAME.monty.

One that has the name of a built-in module takes its place, and gets the built-in one by importing its own
name. `from _host import call` gives any of them a way to the host, and `from _host import re` the
built-in `re`, which is far cheaper to load than ours.
"""

from functools import cache
from importlib.resources import files

HOST_MODULE = "_host"
# Goes before a supplied module's name in the sandbox, where a built-in one of the same name would win.
SANDBOX_PREFIX = "_supplied_"
_SUFFIX = ".monty"


@cache
def supplied_sources() -> dict[str, str]:
    """Gives each supplied module's code, by the name under which it is imported."""
    return {
        file.name.removesuffix(_SUFFIX): file.read_text(encoding="utf-8")
        for file in files(__package__).iterdir()
        if file.name.endswith(_SUFFIX)
    }
