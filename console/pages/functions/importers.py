"""What imports a library, and how it would fare with the editor's unsaved text."""

from dataclasses import replace

from functions_app.actions.actors import Actor
from functions_app.actions.importers import Forecast, try_importers
from functions_app.formats.function.kinds import LIBRARY
from functions_app.formats.function.pair import Pair
from functions_app.models import Function
from functions_app.queries.dependants import Change, Dependant, dependants_of


def importers_of(actor: Actor, function: Function) -> list[Dependant]:
    """Lists all that a change to a library would reach, directly or not: on the platform, in any service."""
    if function.kind is not LIBRARY:
        return []
    return dependants_of(actor.scope, _as_change(function.pair))


def direct_importers_of(actor: Actor, function: Function) -> list[Dependant]:
    return [each for each in importers_of(actor, function) if function.bare_name in each.pair.imports]


def forecasts_with(actor: Actor, library: Pair) -> list[Forecast]:
    """Checks and tests the importers against this text, saved or not. Those that it harms come first."""
    forecasts = try_importers(actor, _as_change(library))
    return sorted(forecasts, key=lambda forecast: (not forecast.errors, not forecast.objection))


def _as_change(library: Pair) -> Change:
    # Text that is as it was saved reaches nothing, so a comment tells it apart.
    return Change([replace(library, code=f"{library.code}\n# Being tried.\n")])
