"""Typed values from a YAML tree, which holds only text."""

import json
import re

from functions_app.formats.schema.structure import types_of
from functions_app.formats.yaml.source import YamlSource
from functions_app.formats.yaml.tree import Node
from functions_app.json_types import Json

SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
# Only what YAML and JSON both take for a number.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,300})(?:\.[0-9]+(?:[eE][-+][0-9]{1,3})?)?")


def json_value(node: Node, schema: Json = None) -> Json:
    """Turns a node into JSON.

    Text without quotes is a number, true, false or null if it reads as one and `schema` wants no text.
    """
    if not isinstance(schema, dict):
        schema = {}
    if isinstance(node.value, dict):
        properties = schema.get("properties", {})
        return {name: json_value(value, properties.get(name)) for name, value in node.value.items()}
    if isinstance(node.value, list):
        return [json_value(item, schema.get("items")) for item in node.value]
    if not node.bare:
        return node.value
    return _bare_value(node, node.value, set(types_of(schema)))


def _bare_value(node: Node, text: str, types: set[str]) -> Json:
    if node.is_null and types != {"string"}:
        return None
    if types - {"null"} == {"string"}:
        return text
    word = text.lower()
    # Yes, no, on and off are text, unless only a switch will do.
    if word in ("true", "false") or (word in SWITCH and types == {"boolean"}):
        return SWITCH[word]
    if _NUMBER.fullmatch(text):
        return json.loads(text)
    return text


def read_switch(source: YamlSource, node: Node | None, what: str) -> bool | None:
    """Reads true or false in any spelling of SWITCH. Gives None if the field is absent, or was reported."""
    text = source.text_of(node, what)
    if node is None or text is None:
        return None
    if text.lower() not in SWITCH:
        source.report(node, "wrong_type", f"{what} must be true or false.")
        return None
    return SWITCH[text.lower()]
