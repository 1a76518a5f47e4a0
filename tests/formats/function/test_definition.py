import json

import pytest
from jsonschema import Draft202012Validator

from functions_app.formats.function.definition import read_definition, with_name
from functions_app.formats.schema.meta import META
from tests.support.fixes import apply_fix
from tests.support.paths import CORPUS

REAL_TOOLS = CORPUS / "tools_real.jsonl"


def with_parameter(schema, **fields):
    parameters = {"type": "object", "properties": {"a": {"description": "A.", **schema}}}
    return json.dumps({"name": "f", "description": "F.", "parameters": parameters, **fields}, indent=2)


def problems_of(text):
    return read_definition(text, name="f")[1]


def test_only_name_and_description_are_needed():
    definition, problems = read_definition('\ufeff{"name": "f",\r\n"description": "F."}', name="f")
    assert (definition.parameters, definition.strict, problems) == (
        {"type": "object", "properties": {}},
        False,
        [],
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("“description”: “F.”", "curly quotes"),
        ('"description": "F.”,', "curly quotes"),
        ('"description": "F.",', "trailing comma"),
        ("// a note", "comments"),
        ("'description': 'F.'", "single quotes"),
        ('"description": "F.", "name": "f"', "lines 2 and 3"),
        ('"description": NaN', "NaN"),
        ('"description": 1e999', "number"),
        ('"description": "\\ud800"', "surrogate"),
        ('"description": ' + "[" * 5000 + "]" * 5000, "64 levels"),
        ('"description": " "', "description"),
        ('"description": "F.", "type": "tool"', '"function"'),
        ('"description": "F.", "parameters": {"type": "array"}', "object"),
    ],
    ids=lambda value: value[:30],
)
def test_the_cause_is_named_on_its_line(line, cause):
    definition, [problem] = read_definition(f'{{\n"name": "f",\n{line}\n}}', name="f")
    assert (definition, problem.line) == (None, 3)
    assert cause in problem.message


@pytest.mark.parametrize(
    ("schema", "code"),
    [
        ({"type": "text"}, "bad_schema"),
        ({"type": ["string", None]}, "bad_schema"),
        ({"required": True}, "bad_schema"),
        ({"$ref": "other.json"}, "bad_ref"),
        ({"$ref": "#/$defs/gone"}, "bad_ref"),
        ({"$ref": "#/properties/a"}, "bad_ref"),
        ({"pattern": "(?=a)"}, "bad_pattern"),
        ({"patternProperties": {"(a)\\1": {}}}, "bad_pattern"),
        ({"type": "string", "nullable": True}, "nullable"),
        ({"required": ["b"]}, "unknown_required"),
        ({"description": ""}, "undescribed"),
    ],
)
def test_a_schema_fault_is_reported_inside_its_parameter(schema, code):
    [problem] = problems_of(with_parameter(schema))
    assert problem.code == code
    assert 7 <= problem.line <= 10


@pytest.mark.parametrize(
    "schema",
    [
        {"items": {"$ref": "#"}},
        {"type": ["string", "null"], "nullable": True},
        {"type": "string", "nullable": False},
        {"default": {"$ref": "elsewhere", "pattern": "("}},
        {"pattern": "^[\\u00e0-\\u00ff]+$"},
        {"properties": {"b": {}}, "anyOf": [{"required": ["b"]}]},
    ],
)
def test_valid_schemas_pass(schema):
    assert problems_of(with_parameter(schema)) == []


@pytest.mark.parametrize(
    "text",
    [
        with_parameter({"type": "string", "enum": ["x"]}, strict=True),
        with_parameter({"type": "array"}, strict=True),
        with_parameter({}).replace('"object"', '"dict"'),
        '{"name": "other"\n"description": "F.",}',
        '{"type": "function", "function": {"name": "f", "description": "F."}}',
    ],
)
def test_the_offered_fixes_lead_to_a_clean_file(text):
    assert problems_of(text)
    for _ in range(4):
        if problems := problems_of(text):
            text = apply_fix(text, problems[0].fix)
    assert problems_of(text) == []


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "string", "enum": ["x"]},
        {"enum": ["x"]},
        {"type": "string", "allOf": [{"const": "x"}]},
        {"$ref": "#/properties/a/$defs/x"} | {"$defs": {"x": {"type": "string"}}},
    ],
)
def test_nullable_saves_with_a_warning_whose_fix_allows_null(schema):
    text = with_parameter(schema | {"nullable": True})
    definition, [problem] = read_definition(text, name="f")
    assert not Draft202012Validator(definition.parameters).is_valid({"a": None})
    fixed = apply_fix(text, problem.fix)
    definition, problems = read_definition(fixed, name="f")
    assert (problems, "nullable" in fixed) == ([], False)
    is_valid = Draft202012Validator(definition.parameters).is_valid
    assert [is_valid({"a": value}) for value in (None, "x", 1)] == [True, True, False]


@pytest.mark.parametrize("alternatives", [[{"type": "string"}], [{"type": "string"}, {"type": "null"}]])
def test_the_fix_for_an_optional_argument_in_strict_mode_allows_null_once(alternatives):
    text = with_parameter({"anyOf": alternatives, "nullable": True}, strict=True)
    while problems := problems_of(text):
        text = apply_fix(text, problems[0].fix)
    argument = json.loads(text)["parameters"]["properties"]["a"]
    assert argument == {"description": "A.", "anyOf": [{"type": "string"}, {"type": "null"}]}


def test_renaming_changes_only_the_top_level_name():
    text = '{ "parameters": {"name": "f"},\n\t"name" : "f" }'
    assert with_name(text, "g") == '{ "parameters": {"name": "f"},\n\t"name" : "g" }'


@pytest.mark.skipif(not REAL_TOOLS.exists(), reason="needs the corpus of real tool definitions")
def test_real_parameters_are_refused_only_when_the_stock_validator_agrees():
    for line in REAL_TOOLS.read_text().splitlines()[::5]:
        tool = json.loads(line)["definition"]
        if parameters := tool.get("function", tool).get("parameters"):
            text = json.dumps({"name": "f", "description": "F.", "parameters": parameters})
            is_schema = Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(parameters)
            refused = any(each.code == "bad_schema" for each in problems_of(text))
            assert refused != (is_schema and parameters.get("type") == "object")


def test_each_keyword_may_hold_what_the_published_meta_schema_says():
    published = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    for keyword in [*META.schema["properties"], "unknown"]:
        for value in (True, -1, 2, "#a b", [], ["a"], [{"type": "dict"}], {"a": {}}, {"a": {"type": "dict"}}):
            schema = {keyword: value}
            assert META.is_valid(schema) == published.is_valid(schema), schema
