"""Definitions to export: made up, awkward and real ones."""

import json

from functions_app.formats.function.definition import read_definition
from tests.support.paths import CORPUS

REAL_TOOLS = CORPUS / "tools_real.jsonl"
TEXT = {"type": "string"}
NULL = {"type": "null"}
NODE = {"$ref": "#/$defs/node"}


def closed(**properties):
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def read(parameters, name="f", strict=False):
    text = json.dumps({"name": name, "description": "F.", "parameters": parameters, "strict": strict})
    return read_definition(text, name=name)


def define(parameters, **options):
    definition, problems = read(parameters, **options)
    assert definition, problems
    return definition


def schema_in(tool):
    tool = tool.get("function", tool)
    keys = ("parameters", "input_schema", "parametersJsonSchema", "inputSchema")
    return next((tool[key] for key in keys if key in tool), None)


def corpus_definitions():
    for line in REAL_TOOLS.read_text(encoding="utf-8").splitlines():
        tool = json.loads(line)["definition"]
        parameters = schema_in(tool)
        if definition := read(parameters, strict=True)[0] or read(parameters)[0]:
            yield definition


# Each is an argument's schema, and the definitions that it may refer to.
AWKWARD = [
    (True, {}),
    (False, {}),
    (NULL, {}),
    ({"enum": [None]}, {}),
    ({"const": 3}, {}),
    ({"enum": ["a", 1, None, [2]]}, {}),
    ({"type": ["integer", "null"], "enum": [1, 2, None]}, {}),
    ({"type": ["array", "object", "boolean"]}, {}),
    ({**TEXT, "format": "uri", "minLength": 1, "default": "{{x}}", "title": "A"}, {}),
    ({"type": "object", "additionalProperties": TEXT}, {}),
    ({"type": "object", "patternProperties": {"^x": TEXT}, "required": ["x1"]}, {}),
    ({"type": "array", "prefixItems": [TEXT, {"type": "number"}]}, {}),
    ({"type": "array", "items": {"type": "array"}}, {}),
    ({"allOf": [closed(x=TEXT), {"properties": {"y": TEXT}}, True]}, {}),
    ({"oneOf": [closed(kind={"const": "a"}, x=TEXT), closed(kind={"const": "b"}), NULL]}, {}),
    ({"anyOf": [{"anyOf": [TEXT, NULL]}, {"type": "array", "items": TEXT}, False]}, {}),
    (closed(type=TEXT, properties=closed(description=TEXT, required=TEXT)), {}),
    ({**NODE, "description": "A tree."}, {"node": closed(children={"type": "array", "items": NODE})}),
    (NODE, {"node": {"type": "array", "items": NODE}}),
    ({"type": "array", "items": {"$ref": "#"}}, {}),
]
