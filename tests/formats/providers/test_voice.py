"""What the voice platforms get of a schema. test_sdk_types.py holds it to their SDKs."""

import json

import pytest

from functions_app.formats.function.definition import Definition
from functions_app.formats.providers.tool_lists import export_tools
from functions_app.formats.schema.structure import subschemas
from tests.support.tool_schemas import AWKWARD, NODE, NULL, TEXT, closed, define

VOICE = ("vapi", "retell", "elevenlabs")
ALSO = "It must also fit this JSON Schema: "


def exported(definition, format):
    """Gives the tool's description and the schema of its arguments."""
    (tool,) = export_tools([definition], format)
    if format == "elevenlabs":
        config = tool["tool_config"]
        return config["description"], config["api_schema"]["request_body_schema"]
    tool = tool.get("function", tool)
    return tool["description"], tool["parameters"]


def argument(schema, format, *, required=True):
    parameters = {"type": "object", "properties": {"a": schema}, "required": ["a"] * required}
    return exported(define(parameters), format)[1]["properties"]["a"]


def test_what_a_platform_cannot_carry_is_in_the_description():
    code = {**TEXT, "description": "A code.", "pattern": "^[A-Z]+$", "maxLength": 5}
    assert argument(code, "retell") == code
    assert argument(code, "vapi") == {
        **TEXT,
        "pattern": "^[A-Z]+$",
        "description": f'A code.\n{ALSO}{{"maxLength": 5}}',
    }
    assert argument(code, "elevenlabs") == {
        **TEXT,
        "description": f'A code.\n{ALSO}{{"pattern": "^[A-Z]+$", "maxLength": 5}}',
    }
    assert argument({"enum": [1, 2]}, "vapi") == {"type": "integer", "description": ALSO + '{"enum": [1, 2]}'}


@pytest.mark.parametrize(
    "size",
    [
        {"type": ["string", "null"], "enum": ["S", "L", None]},
        {"anyOf": [{**TEXT, "enum": ["S", "L"]}, NULL]},
        {"oneOf": [{"const": "S"}, {"const": "L"}, {"const": None}]},
    ],
)
def test_null_is_offered_only_where_the_argument_cannot_be_left_out(size):
    choice = {**TEXT, "enum": ["S", "L"]}
    assert argument(size, "vapi", required=False) == choice
    assert argument(size, "vapi") == {**choice, "description": "May be null."}
    assert argument(size, "elevenlabs")["type"] == ["string", "null"]


def test_a_union_of_objects_offers_the_properties_of_all():
    union = {"oneOf": [closed(kind={"const": "post"}, street=TEXT), closed(kind={"const": "pickup"})]}
    sent = argument(union, "vapi")
    assert sent["properties"] == {"kind": {**TEXT, "enum": ["post", "pickup"]}, "street": TEXT}
    assert "required" not in sent and sent["description"] == ALSO + json.dumps(union)


def test_a_rule_between_properties_leaves_them_on_offer():
    rule = {"anyOf": [{"required": ["email"]}, {"required": ["phone"]}]}
    contact = {"properties": {"email": TEXT, "phone": TEXT}}
    assert argument(contact | rule, "vapi") == {
        "type": "object",
        **contact,
        "description": ALSO + json.dumps(rule),
    }


def test_what_the_model_could_not_fill_is_asked_for_as_json_text():
    free = {"type": "object", "description": "Tags."}
    assert argument(free, "vapi") == {**free, "properties": {}}
    assert argument(free, "elevenlabs") == {**TEXT, "description": "Tags.\nWrite this object as JSON text."}
    pair = argument({"type": "array", "prefixItems": [TEXT, {"type": "number"}]}, "vapi")
    assert pair["type"] == "string" and "JSON text" in pair["description"]


@pytest.mark.parametrize("format", VOICE)
def test_rules_at_the_top_and_recursive_parts_are_in_the_tools_description(format):
    defined = {"node": closed(children={"type": "array", "items": NODE})}
    parameters = {**closed(tree=NODE), "$defs": defined, "anyOf": [{"required": ["tree"]}]}
    description, schema = exported(define(parameters), format)
    assert list(schema) == ["type", "properties", "required"]
    assert json.dumps(defined) in description and '"anyOf"' in description
    assert json.dumps(NODE) in schema["properties"]["tree"]["description"]


def test_no_reference_is_left_and_each_value_for_elevenlabs_has_one_source():
    for schema, defined in AWKWARD:
        definition = define(closed(a=schema) | {"$defs": defined})
        for format in VOICE:
            assert not any("$ref" in part for _, part in subschemas(exported(definition, format)[1]))
        for path, part in subschemas(exported(definition, "elevenlabs")[1]):
            assert not path or bool(part.get("description")) != ("dynamic_variable" in part)


@pytest.mark.parametrize("format", VOICE)
def test_braces_in_descriptions_are_no_variables(format):
    text = {**TEXT, "description": "As in {{{name}}} or {% if %}."}
    definition = Definition("f", "Fills {{1}}.", closed(a={"type": "array", "items": text}))
    description, schema = exported(definition, format)
    assert description == "Fills { {1}}."
    assert schema["properties"]["a"]["items"]["description"] == "As in { { {name}}} or { % if %}."
