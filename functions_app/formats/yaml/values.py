"""Typed values from a YAML tree, which holds only text."""

import json
import re
from typing import Any

from functions_app.formats.schema.structure import types_of
from functions_app.formats.yaml.source import YamlSource
from functions_app.formats.yaml.tree import Node

SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
# Only what YAML and JSON both take for a number.
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,300})(?:\.[0-9]+(?:[eE][-+][0-9]{1,3})?)?")


def json_value(node: Node, schema: Any = None) -> Any:
    """Text without quotes is a number, true, false or null if it reads as one and `schema` wants no text."""
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(node.value, dict):
        properties = schema.get("properties", {})
        return {name: json_value(value, properties.get(name)) for name, value in node.value.items()}
    if isinstance(node.value, list):
        return [json_value(item, schema.get("items")) for item in node.value]
    return _scalar(node, node.value, set(types_of(schema))) if node.bare else node.value


def _scalar(node: Node, text: str, types: set[str]) -> Any:
    if node.is_null and types != {"string"}:
        return None
    if types - {"null"} == {"string"}:
        return text
    if text.lower() in (SWITCH if types == {"boolean"} else ("true", "false")):
        return SWITCH[text.lower()]
    return json.loads(text) if _NUMBER.fullmatch(text) else text


def read_switch(source: YamlSource, node: Node | None, what: str) -> bool | None:
    text = source.text_of(node, what)
    if node and text is not None and text.lower() not in SWITCH:
        source.report(node, "wrong_type", f"{what} must be true or false.")
    return SWITCH.get((text or "").lower())
