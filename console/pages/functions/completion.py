"""What the editor completes in an import and after a module's name. It asks for one module at a time."""

from collections.abc import Iterable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path

from functions_app.actions.actors import Actor
from functions_app.airscript.libraries import PACKAGE, LibraryMember, library_members, library_named
from functions_app.airscript.modules import allowed_modules
from functions_app.airscript.modules.members import ModuleMember, importable_modules
from functions_app.json_types import JsonObject
from functions_app.queries.libraries import libraries_of


def members(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Lists the names within the module, library or package `?of=`. Without one, all that can be imported."""
    return JsonResponse({"members": _members(actor, request.GET.get("of", ""))})


def _members(actor: Actor, module: str) -> list[JsonObject]:
    if module in allowed_modules():
        return _described(importable_modules()[module])
    libraries = libraries_of(actor.scope)
    library = library_named(module)
    if library:
        return _described(library_members(libraries.get(library, "")))
    kinds = dict.fromkeys(allowed_modules(), "module")
    kinds |= {f"{PACKAGE}.{name}": "library" for name in libraries}
    prefix = f"{module}." if module else ""
    within = [name for name in kinds if name.startswith(prefix)]
    return [{"name": name.removeprefix(prefix), "kind": kinds[name]} for name in within]


def _described(found: Iterable[ModuleMember | LibraryMember]) -> list[JsonObject]:
    return [{"name": each.name, "usage": each.usage, "summary": each.summary} for each in found]


routes = [path("-/members/", members, name="module_members")]
