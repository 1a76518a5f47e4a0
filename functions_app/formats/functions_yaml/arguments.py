"""The names, descriptions and arguments of a functions.yaml, and the JSON Schema that arguments become."""

import re
from typing import Any

from functions_app.formats.yaml.source import YamlSource, shown
from functions_app.formats.yaml.tree import Node

TYPES = ("string", "integer", "number", "boolean", "any", "object", "union")
MAX_LIST = 16
MAX_DEPTH = 3
MAX_DESCRIPTION = 500
NAME = re.compile("[a-z][a-z0-9_]{0,63}")

_INNER_LIST = {"object": "properties", "union": "alternatives"}
_REFUSED = {
    "required": "Every argument must be supplied in a call, so remove it.",
    "default": "Every argument must be supplied in a call. Say in the description what to send instead.",
    "enum": "List the allowed values in the description instead.",
    "properties": "It belongs to type: object only.",
    "alternatives": "It belongs to type: union only.",
}


def read_name(source: YamlSource, owner: Node, node: Node | None, taken: dict[str, int]) -> str | None:
    """`taken` has the line of each sibling's name, and gains this one."""
    name = source.text_of(node, "A name")
    if node is None or name is None:
        return None
    if not NAME.fullmatch(name):
        _report_bad_name(source, node, name)
    elif name in taken:
        # A name that came through an alias stands on the line of its first use.
        at = node if owner.start <= node.start else owner
        source.report(
            at, "duplicate_name", f"{name} is already used on line {taken[name]}. Rename one of them."
        )
    taken.setdefault(name, source.line_of(node))
    return name


def _report_bad_name(source: YamlSource, node: Node, name: str) -> None:
    snake = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[ .-]+", "_", name.strip()).lower()
    fault = f"This name has {len(name)} characters." if len(name) > 64 else f"{shown(name)} cannot be a name."
    rule = (
        "A name has 1 to 64 lower-case letters, digits and _, and starts with a letter, as in track_parcel."
    )
    fix = source.replacement(node, snake) if NAME.fullmatch(snake) else None
    source.report(node, "bad_name", f"{fault} {rule}", fix)


def read_description(source: YamlSource, node: Node | None, limit: int) -> str:
    text = source.text_of(node, "A description")
    if node is None or text is None:
        return ""
    if not text.strip():
        source.report(node, "no_description", "Write a description: it is all that the model has to go by.")
    elif len(text) > limit:
        message = f"This description has {len(text):,} characters. Shorten it to at most {limit:,}."
        source.report(node, "too_long", message)
    return text


def read_arguments(
    source: YamlSource, node: Node | None, what: str = "args", depth: int = 0
) -> dict[str, dict[str, Any]]:
    """The schema of each, by name. `depth` counts the objects and unions around them."""
    items = source.items_of(node, what) or []
    if len(items) > MAX_LIST:
        message = f"{what} has {len(items)} entries, and at most {MAX_LIST} are allowed. Remove some."
        source.report(items[MAX_LIST], "too_many", message)
    taken: dict[str, int] = {}
    schemas = {}
    for item in items:
        if (fields := source.mapping_of(item, "An argument")) is None:
            continue
        name = read_name(source, item, fields.get("name"), taken)
        if name == "call_sid":
            message = "call_sid is reserved: it is the conversation's id, added for you. Use another name."
            source.report(fields["name"], "reserved_name", message)
        schemas[name or ""] = _schema(source, item, fields, depth)
    return schemas


def closed_object(properties: dict[str, dict[str, Any]]) -> dict[str, Any]:
    required = list(properties)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _schema(source: YamlSource, item: Node, fields: dict[str, Node], depth: int) -> dict[str, Any]:
    kind = source.choice_of(fields.get("type"), "An argument's type", TYPES, "bad_type")
    inner = [_INNER_LIST[kind]] if kind in _INNER_LIST else []
    undecided = () if kind else tuple(_INNER_LIST.values())
    source.check_fields(
        item, "This argument", ["name", "type", "description", *inner], undecided, reasons=_REFUSED
    )
    described = {"description": read_description(source, fields.get("description"), MAX_DESCRIPTION)}
    if not inner:
        return described if kind == "any" else {"type": kind, **described}
    if depth == MAX_DEPTH:
        message = (
            f"Objects and unions nest at most {MAX_DEPTH} levels, and this is one more. Make it flatter."
        )
        source.report(fields["type"], "too_deep", message)
    listed = fields.get(inner[0])
    schemas = read_arguments(source, listed, inner[0], depth + 1)
    if kind == "object":
        return {**closed_object(schemas), **described}
    if listed and listed.value == []:
        source.report(listed, "no_alternatives", "No value fits a union without alternatives. Add one.")
    return {"anyOf": list(schemas.values()), **described}
