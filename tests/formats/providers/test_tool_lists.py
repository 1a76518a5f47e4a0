import json
import re

import pytest
from jsonschema import Draft202012Validator

from functions_app.formats.function.definition import Definition
from functions_app.formats.providers.tool_lists import check_tools, export_tools
from functions_app.formats.schema.samples import fits, sample_arguments
from functions_app.formats.schema.structure import Targets, subschemas
from tests.support.tool_schemas import NODE, REAL_TOOLS, TEXT, closed, corpus_definitions, define, schema_in

# The voice platforms' formats are in test_voice.py.
FORMATS = ("openai", "openai-chat", "openai-realtime", "anthropic", "gemini", "mcp")


def exported(parameters, format):
    return schema_in(export_tools([define(parameters)], format)[0])


def strictness(definitions, format):
    return [tool.get("function", tool).get("strict", False) for tool in export_tools(definitions, format)]


def nested(levels):
    return closed(a=nested(levels - 1)) if levels else TEXT


def test_each_format_has_its_providers_shape():
    schema, named = closed(city=TEXT), {"name": "f", "description": "F."}
    assert {format: export_tools([define(schema, strict=True)], format) for format in FORMATS} == {
        "openai": [{"type": "function", **named, "parameters": schema, "strict": True}],
        "openai-chat": [{"type": "function", "function": {**named, "parameters": schema, "strict": True}}],
        "openai-realtime": [{"type": "function", **named, "parameters": schema}],
        "anthropic": [{**named, "input_schema": schema, "strict": True}],
        "gemini": [{**named, "parametersJsonSchema": schema}],
        "mcp": [{**named, "inputSchema": schema}],
    }
    assert not any(check_tools([define(schema, strict=True)], format) for format in FORMATS)


def test_a_function_without_arguments():
    assert exported({"type": "object"}, "gemini") is None
    assert exported({"type": "object"}, "mcp") == {"type": "object", "properties": {}}
    assert (
        exported({"type": "object", "additionalProperties": TEXT}, "gemini")["additionalProperties"] == TEXT
    )


@pytest.mark.parametrize(
    ("argument", "refusers", "cause"),
    [
        ({"oneOf": [TEXT, {"type": "null"}]}, {"openai", "anthropic"}, '"oneOf" in "a"'),
        (closed(properties=closed(b={"oneOf": [TEXT]})), {"openai", "anthropic"}, 'in "a.properties.b"'),
        ({"description": "Anything."}, {"openai", "anthropic"}, 'without a "type"'),
        ({"type": "array", "items": True}, {"openai", "anthropic"}, 'without a "type"'),
        ({"allOf": [TEXT]}, {"openai"}, '"allOf"'),
        ({**TEXT, "format": "uri"}, {"openai"}, 'format "uri"'),
        ({**TEXT, "enum": [str(n) for n in range(1001)]}, {"openai"}, "1,000 enum values"),
        ({**TEXT, "enum": [f"{n:060}" for n in range(251)]}, {"openai"}, "15,000 characters"),
        ({**TEXT, "enum": [f"{n:0100}" for n in range(250)]}, set(), ""),
        ({**TEXT, "pattern": r"\bcat"}, {"anthropic"}, r"\b"),
        ({**TEXT, "pattern": r"a\\b"}, set(), ""),
        (nested(10), {"openai"}, "10 levels"),
        (nested(9), set(), ""),
        ({"type": "integer", "minimum": 1}, {"anthropic"}, '"minimum"'),
        ({"type": "array", "items": TEXT, "minItems": 2}, {"anthropic"}, '"minItems" above 1'),
        ({"type": "array", "items": {"$ref": "#"}}, {"anthropic"}, "refers to itself"),
        (closed(oneOf=TEXT, minimum={**TEXT, "format": "email"}), set(), ""),
    ],
)
def test_strict_is_dropped_only_where_it_does_not_fit(argument, refusers, cause):
    tools = [define(closed(a=argument), strict=True), define(closed(), name="fine", strict=True)]
    for format in ("openai", "anthropic"):
        refused = format in refusers
        assert strictness(tools, format) == [not refused, True]
        found = [(each.tool, each.effect, cause in each.reason) for each in check_tools(tools, format)]
        assert found == [("f", "not_strict", True)] * refused


def test_anthropics_strict_mode_gets_an_optional_choice_as_a_union():
    size = {"type": ["string", "null"], "enum": ["S", "L", None], "description": "A size."}
    never_null = {"type": ["string", "null"], "enum": ["S"]}
    tool = define(closed(a=size, b={"type": "array", "items": never_null}), strict=True)
    (sent,) = export_tools([tool], "anthropic")
    assert sent["strict"] and sent["input_schema"]["properties"] == {
        "a": {"description": "A size.", "anyOf": [{**TEXT, "enum": ["S", "L"]}, {"type": "null"}]},
        "b": {"type": "array", "items": {**TEXT, "enum": ["S"]}},
    }
    assert check_tools([tool], "anthropic") == []
    assert export_tools([tool], "openai")[0]["parameters"]["properties"]["a"] == size


@pytest.mark.parametrize("pattern", [r"^\p{Letter}+$", "a[^]b", r"\u{1F600}", r"\cJ", "(?<word>a)"])
def test_a_pattern_that_openai_cannot_compile_becomes_a_description(pattern):
    with pytest.raises(re.error):
        re.compile(pattern)
    plain = {**TEXT, "pattern": r"^\\p\[\]\d\u00e9$"}
    tool = define(closed(a={**TEXT, "pattern": pattern}, b=plain), strict=True)
    (sent,) = export_tools([tool], "openai")
    a, b = sent["parameters"]["properties"].values()
    assert (sent["strict"], "pattern" in a, b) == (True, False, plain)
    assert json.dumps(pattern) in a["description"]
    assert [each.effect for each in check_tools([tool], "openai")] == ["changed"]
    assert export_tools([tool], "mcp")[0]["inputSchema"] == tool.parameters


def test_unconfirmed_rules_only_warn():
    tools = [define(closed(a={**TEXT, "maxLength": 5}), strict=True)]
    tools += [Definition(f"f{n}", "F.") for n in range(128)]
    assert strictness(tools, "openai") == [True] + [False] * 128
    assert [(each.tool, each.effect) for each in check_tools(tools, "openai")] == [
        ("f", "warning"),
        (None, "warning"),
    ]


def test_anthropics_budgets_hold_across_the_request():
    plain = [define(closed(), name=f"f{n}", strict=True) for n in range(21)]
    assert strictness(plain, "anthropic") == [True] * 20 + [False]

    def unions(count):
        return define(closed(**{f"a{n}": {"type": ["string", "null"]} for n in range(count)}), strict=True)

    tools = [unions(10), unions(7), unions(6)]
    assert strictness(tools, "anthropic") == [True, False, True]
    assert "16 arguments with a union type in one request" in check_tools(tools, "anthropic")[0].reason

    optional = Definition("f", "F.", {**closed(**{f"a{n}": TEXT for n in range(13)}), "required": []}, True)
    assert strictness([optional, optional], "anthropic") == [True, False]


def test_gemini_gets_no_more_tools_than_it_takes():
    tools = [Definition(f"f{n}", "F.") for n in range(513)]
    assert len(export_tools(tools, "gemini")) == 512
    assert [each.tool for each in check_tools(tools, "gemini")] == [None, "f512"]


@pytest.mark.parametrize(("format", "name"), [("gemini", "page-size"), ("anthropic", "filter[id]")])
def test_a_refused_argument_name_costs_the_argument_or_its_function_only(format, name):
    schema = closed(**{name: TEXT, "q": TEXT})
    tools = [define(schema, name="needs"), define({**schema, "required": ["q"]}, name="may")]
    (kept,) = export_tools(tools, format)
    assert (kept["name"], list(schema_in(kept)["properties"])) == ("may", ["q"])
    assert [(each.effect, name in each.reason) for each in check_tools(tools, format)] == [
        ("left_out", True),
        ("changed", True),
    ]
    assert len(export_tools(tools, "openai")) == 2


@pytest.mark.parametrize("format", FORMATS)
def test_arrays_get_items_and_the_definition_is_left_alone(format):
    schema = closed(a={"type": ["array", "null"]}, b=True, c={"default": {"type": "array"}})
    definition = define(schema)
    assert schema_in(export_tools([definition], format)[0])["properties"] == {
        "a": {"type": ["array", "null"], "items": {}},
        "b": {},
        "c": {"default": {"type": "array"}},
    }
    assert definition.parameters == schema


@pytest.mark.parametrize("format", FORMATS)
def test_a_root_union_becomes_one_object_that_takes_every_branch(format):
    branches = [closed(id=TEXT), closed(id={"type": "integer"}, also={"$ref": "#/oneOf/0/properties/id"})]
    schema = exported({"type": "object", "oneOf": branches}, format)
    assert "oneOf" not in schema and "oneOf" in schema["description"]
    samples = [{"id": "a"}, {"id": 1, "also": "b"}, {"id": []}, {"id": 1, "also": 2}]
    assert [Draft202012Validator(schema).is_valid(each) for each in samples] == [True, True, False, False]


def test_a_root_reference_keeps_what_it_requires():
    schema = exported({"type": "object", "$ref": "#/$defs/node", "$defs": {"node": closed(a=TEXT)}}, "openai")
    assert ("$ref" in schema, schema["properties"], schema["required"]) == (False, {"a": TEXT}, ["a"])


def test_a_described_reference_stays_strict_for_openai():
    tool = define({**closed(a={**NODE, "description": "A."}), "$defs": {"node": TEXT}}, strict=True)
    (sent,) = export_tools([tool], "openai")
    assert sent["strict"] and sent["parameters"]["properties"]["a"] == {"description": "A.", "anyOf": [NODE]}


def test_mcp_inlines_references_unless_they_recurse():
    word = {"$ref": "#/$defs/word"}
    definitions = {"word": TEXT, "node": closed(name=word, children={"type": "array", "items": NODE})}
    schema = closed(a={**word, "description": "A."}, b={**word, "maxLength": 3}, tree=NODE)
    assert exported({**schema, "$defs": definitions}, "mcp") == {
        **closed(a={**TEXT, "description": "A."}, b={"maxLength": 3, "allOf": [TEXT]}, tree=NODE),
        "$defs": {"node": closed(name=TEXT, children={"type": "array", "items": NODE})},
    }


@pytest.mark.parametrize(("levels", "names"), [(10, "abcd"), (40, "ab"), (600, "a")])
def test_references_that_would_explode_are_kept(levels, names):
    definitions = {
        f"d{n}": closed(**{name: {"$ref": f"#/$defs/d{n + 1}"} for name in names}) for n in range(levels)
    }
    schema = {**closed(a={"$ref": "#/$defs/d0"}), "$defs": {**definitions, f"d{levels}": TEXT}}
    assert exported(schema, "mcp") == schema
    assert strictness([define(schema, strict=True)], "openai") == [False]
    assert len(json.dumps(sample_arguments(schema))) < 10_000


@pytest.mark.skipif(not REAL_TOOLS.exists(), reason="needs the corpus of real tool definitions")
def test_real_definitions_export_to_every_format():
    definitions = list(corpus_definitions())
    assert len(definitions) > 100
    for definition in definitions:
        sample = sample_arguments(definition.parameters)
        for format in FORMATS:
            tools = export_tools([definition], format)
            assert bool(tools) != any(each.effect == "left_out" for each in check_tools([definition], format))
            if schema := tools and schema_in(tools[0]):
                assert_acceptable(schema)
                assert fits(schema, sample) or not fits(definition.parameters, sample)


def assert_acceptable(schema):
    assert schema["type"] == "object" and "properties" in schema
    assert not schema.keys() & {"anyOf", "oneOf", "allOf", "not", "enum", "$ref"}
    targets = Targets(schema)
    for _, part in subschemas(schema):
        assert "array" not in part.get("type", ()) or isinstance(part["items"], dict)
        assert "$ref" not in part or targets.find(part["$ref"]) is not None
