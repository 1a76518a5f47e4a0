"""Writes the expression that puts one argument into a path, query, header, cookie or form."""

from typing import Any

from functions_app.formats.convert.drafts import Unconvertible, as_dict, as_list, as_text
from functions_app.formats.convert.openapi.request import Argument, Request
from functions_app.formats.convert.python_text import literal
from functions_app.formats.schema.structure import Schema, types_of
from functions_app.formats.yaml.source import shown

_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|"}


def kinds_of(schema: Any) -> set[str]:
    """The types that a value may have, null aside."""
    given: Schema = as_dict(schema)
    if types := types_of(given):
        return set(types) - {"null"}
    if forms := as_list(given.get("anyOf")):
        return set().union(*map(kinds_of, forms))
    return {"object"} if "properties" in given else {"array"} if "items" in given else {"any"}


def _is_plain(schema: Any) -> bool:
    """Whether Python writes such a value as HTTP expects it."""
    return kinds_of(schema) <= {"string", "integer", "number"}


def field_entry(request: Request, name: str, argument: Argument, rules: dict[str, Any]) -> str:
    """An entry of the dict that becomes a query or a form. `rules` has `style` and `explode`."""
    kinds, style = kinds_of(argument.schema), as_text(rules.get("style")) or "form"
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
    else:
        value = request.call("repeated" if kinds & {"array", "any"} else "as_text", argument.read)
    return f"{literal(name)}: {value}"


def single_value(request: Request, argument: Argument, rules: dict[str, Any]) -> str:
    """For a header or cookie, which holds one text."""
    if any("json" in kind for kind in as_dict(rules.get("content"))):
        return request.call("as_json", argument.read)
    if _is_plain(argument.schema):
        return argument.read
    kinds = kinds_of(argument.schema)
    if kinds == {"object"} and rules.get("explode"):
        raise Unconvertible(f"{shown(argument.name)} is an exploded object outside the query.")
    if kinds in ({"array"}, {"object"}):
        return request.call("joined", argument.read, '","')
    return request.call("as_text", argument.read)


def cookie_value(request: Request, argument: Argument, rules: dict[str, Any]) -> str:
    """Empty, and so not sent, when the argument is absent or null."""
    value = single_value(request, argument, rules)
    if value == argument.read and kinds_of(argument.schema) != {"string"}:
        value = request.call("as_text", value)
    return f'air.url_quote({value} or "")'


def path_value(request: Request, name: str, argument: Argument, rules: dict[str, Any]) -> str:
    style, kinds = rules.get("style"), kinds_of(argument.schema)
    start = "." if style == "label" else f";{name}=" if style == "matrix" else ""
    if kinds == {"array"} and "content" not in rules:
        separator = start if start and rules.get("explode") else ","
        item = "item" if _is_plain(argument.schema.get("items")) else request.call("as_text", "item")
        value = f"{literal(separator)}.join([air.url_quote({item}) for item in {argument.read}])"
    elif kinds == {"object"} and "content" not in rules:
        raise Unconvertible(f"{shown(name)} is an object in the path.")
    else:
        value = f"air.url_quote({single_value(request, argument, rules)})"
    return f"{literal(start)} + {value}" if start else value
