"""Writes the expression that puts one argument into a path, query, header, cookie or form."""

from functions_app.formats.convert.drafts import Unconvertible, as_dict, as_list, as_text
from functions_app.formats.convert.openapi.request import Argument, Request
from functions_app.formats.convert.python_text import literal
from functions_app.formats.schema.structure import Schema, types_of
from functions_app.formats.yaml.source import shown
from functions_app.json_types import Json, JsonObject

_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|"}


def kinds_of(schema: Json) -> set[str]:
    """Gives the types that a value may have, null aside. The type is "any" if the schema gives no hint."""
    given: Schema = as_dict(schema)
    if types := types_of(given):
        return set(types) - {"null"}
    if forms := as_list(given.get("anyOf")):
        return set().union(*map(kinds_of, forms))
    if "properties" in given:
        return {"object"}
    if "items" in given:
        return {"array"}
    return {"any"}


def _is_plain(schema: Json) -> bool:
    """Says whether Python writes such a value as HTTP expects it."""
    return kinds_of(schema) <= {"string", "integer", "number"}


def field_entry(request: Request, name: str, argument: Argument, rules: JsonObject) -> str:
    """Writes an entry of the dict that becomes a query or a form. `rules` has `style` and `explode`."""
    kinds = kinds_of(argument.schema)
    style = as_text(rules.get("style")) or "form"
    explode = rules.get("explode", style == "form")
    if "content" in rules:
        value = single_value(request, argument, rules)
    elif _is_plain(argument.schema):
        value = argument.read
    elif style == "deepObject":
        return "**" + request.call("nested", literal(name), argument.read)
    elif kinds == {"object"} and explode:
        return "**" + request.call("spread", argument.read)
    elif kinds in ({"array"}, {"object"}) and not explode:
        value = request.call("joined", argument.read, literal(_SEPARATORS.get(style, ",")))
    elif kinds == {"array"} and _is_plain(argument.schema.get("items")):
        value = argument.read
    elif kinds & {"array", "any"}:
        value = request.call("repeated", argument.read)
    else:
        value = request.call("as_text", argument.read)
    return f"{literal(name)}: {value}"


def single_value(request: Request, argument: Argument, rules: JsonObject) -> str:
    """Writes an argument as one text, for a place such as a header."""
    if any("json" in media_type for media_type in as_dict(rules.get("content"))):
        return request.call("as_json", argument.read)
    if _is_plain(argument.schema):
        return argument.read
    kinds = kinds_of(argument.schema)
    if kinds == {"object"} and rules.get("explode"):
        raise Unconvertible(f"{shown(argument.name)} is an exploded object outside the query.")
    if kinds in ({"array"}, {"object"}):
        return request.call("joined", argument.read, '","')
    return request.call("as_text", argument.read)


def cookie_value(request: Request, argument: Argument, rules: JsonObject) -> str:
    """Writes a cookie's value. It is empty, and so not sent, when the argument is absent or null."""
    value = single_value(request, argument, rules)
    if value == argument.read and kinds_of(argument.schema) != {"string"}:
        value = request.call("as_text", value)
    return f'air.url_quote({value} or "")'


def path_value(request: Request, name: str, argument: Argument, rules: JsonObject) -> str:
    """Writes the percent-encoded text that takes the place of {name} in the path."""
    kinds = kinds_of(argument.schema)
    prefix = _path_prefix(name, rules)
    if kinds == {"array"} and "content" not in rules:
        value = _joined_for_path(request, argument, prefix, rules)
    elif kinds == {"object"} and "content" not in rules:
        raise Unconvertible(f"{shown(name)} is an object in the path.")
    else:
        value = f"air.url_quote({single_value(request, argument, rules)})"
    if prefix:
        return f"{literal(prefix)} + {value}"
    return value


def _path_prefix(name: str, rules: JsonObject) -> str:
    style = rules.get("style")
    if style == "label":
        return "."
    if style == "matrix":
        return f";{name}="
    return ""


def _joined_for_path(request: Request, argument: Argument, prefix: str, rules: JsonObject) -> str:
    separator = ","
    if prefix and rules.get("explode"):
        separator = prefix
    item = "item"
    if not _is_plain(argument.schema.get("items")):
        item = request.call("as_text", item)
    return f"{literal(separator)}.join([air.url_quote({item}) for item in {argument.read}])"
