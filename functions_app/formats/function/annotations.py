"""A definition's `annotations`: MCP's hints on how a tool behaves. A faulty one only warns."""

from difflib import get_close_matches

from functions_app.formats.schema.json_source import JsonPath, JsonSource
from functions_app.formats.schema.structure import shorten
from functions_app.json_types import Json, JsonObject

_TYPES = {
    "title": str,
    "readOnlyHint": bool,
    "destructiveHint": bool,
    "idempotentHint": bool,
    "openWorldHint": bool,
}
_ADVICE = {str: "It must be text.", bool: "It must be true or false, without quotes."}


def usable_annotations(given: Json) -> JsonObject:
    """Picks the annotations that MCP defines and that have the right type."""
    if not isinstance(given, dict):
        return {}
    return {key: value for key, value in given.items() if key in _TYPES and isinstance(value, _TYPES[key])}


def check_annotations(source: JsonSource) -> None:
    """Warns of whatever `usable_annotations` leaves out of a .function file."""
    given = source.value.get("annotations")
    if given is None:
        return
    if not isinstance(given, dict):
        _warn(source, ("annotations",), 'It must be an object, such as {"readOnlyHint": true}.')
        return
    usable = usable_annotations(given)
    ignored = [key for key in given if key not in usable and given[key] is not None]
    for key in ignored[:20]:
        _warn(source, ("annotations", key), _advice(key))


def _advice(key: str) -> str:
    if key in _TYPES:
        return _ADVICE[_TYPES[key]]
    near = get_close_matches(key[:100], _TYPES, n=1)
    if near:
        return f'Did you mean "{near[0]}"?'
    return f"The annotations are {', '.join(_TYPES)}."


def _warn(source: JsonSource, path: JsonPath, advice: str) -> None:
    source.report(path, "unknown_key", f'"{shorten(str(path[-1]))}" is ignored. {advice}', severity="warning")
