"""Loading the global functions that come with the product."""

from pathlib import Path

from functions_app.actions.actors import OPERATOR
from functions_app.actions.storing import add_revision
from functions_app.actions.vetting import checked
from functions_app.formats.function.pair import Pair, load_pair
from functions_app.models import Function, Role
from functions_app.queries.catalogue import find_function

BUNDLED = Path(__file__).parent.parent / "bundled"


def load_bundled_functions(folder: Path = BUNDLED) -> None:
    """Adds each function in the folder as a global, or brings it up to date."""
    for path in sorted(folder.glob("*.function")):
        with OPERATOR.writing(Role.PLATFORM_ADMIN):
            _load(load_pair(path))


def _load(pair: Pair) -> None:
    """Loads one, unless a platform admin has edited, renamed or deleted it, or has taken its name.

    One that has a trial waits for the first start after that is withdrawn.
    """
    function = Function.objects.filter(bundled_as=pair.name).first()
    if function is None:
        if find_function(None, pair.name):
            return
        function = Function.objects.create(name=pair.name, key=pair.name.lower(), bundled_as=pair.name)
    elif function.deleted_at or function.newest.author or function.pair == pair:
        return
    add_revision(function, checked(pair, None), author="", note="Came with AirScript Console")
    OPERATOR.audit("function.load", pair.name, revision=function.current.number)
