import json
from dataclasses import asdict, replace

import pytest

from functions_app.formats.function.definition import read_definition
from functions_app.formats.function.parameters_table import Row, read_table
from functions_app.formats.function.starter import starter_pair

STRICT = starter_pair("find", "Find.").definition
ODD = """{"name": "find",   "description": "Find.",
"parameters": {"type": "object", "minProperties": 1, "properties": {
  "code": {"type": "string", "pattern": "^[A-Z]+$", "description": "A code."},
  "where": {"anyOf": [{"type": "string"}, {"type": "integer"}], "description": "A place."}}}}"""


@pytest.fixture
def apply(cast):
    def post(text, rows, description="Find."):
        fields = {"definition": text, "description": description, "rows": json.dumps(list(map(asdict, rows)))}
        return cast.editor.send("/functions/-/parameters/", fields).json()

    return post


def new(name, kind="string", required=True, choices=""):
    return Row(None, name, kind, f"About {name}.", required, choices)


def test_an_untouched_table_changes_no_character(apply):
    assert apply(ODD, read_table(ODD)[1]) == {"text": ODD}


def test_rules_that_the_table_cannot_show_survive_an_edit(apply):
    code, where = read_table(ODD)[1]
    text = apply(ODD, [replace(code, name="sku", required=True), replace(where, description="Where.")])[
        "text"
    ]
    assert text.startswith('{"name": "find",   "description": "Find.",\n')
    assert json.loads(text)["parameters"] == {
        "type": "object",
        "minProperties": 1,
        "properties": {
            "sku": {"type": "string", "pattern": "^[A-Z]+$", "description": "A code."},
            "where": {"anyOf": [{"type": "string"}, {"type": "integer"}], "description": "Where."},
        },
        "required": ["sku"],
    }


@pytest.mark.parametrize("text", [STRICT, '{"name": "find", "description": "Find."}'])
def test_every_kind_of_row_passes_the_check_and_reads_back(apply, text):
    rows = [
        new("size", choices="small\nlarge, very", required=False),
        new("count", "integer", choices="1\n2"),
        new("rush", "boolean", required=False),
        new("tags", "string list", choices="a\nb", required=False),
    ]
    written = apply(text, rows, description="Zürich “it”.")["text"]
    assert read_definition(written, name="find")[1] == []
    assert read_table(written) == ("Zürich “it”.", [replace(row, original=row.name) for row in rows])


@pytest.mark.parametrize(
    ("text", "rows", "complaint"),
    [
        (STRICT, [new("a"), new("a")], "Two arguments are named a"),
        (STRICT, [new(" ")], "Give every argument a name"),
        (STRICT, [new("a", "integer", choices="1, 2")], "1, 2 of a is not a whole number"),
        (STRICT, [new("a", "object")], "Choose a type"),
        ("{,}", [], "Mend the errors"),
        ('{"parameters": {"properties": []}}', [], "Mend the errors"),
    ],
)
def test_a_table_that_cannot_be_applied_says_why(apply, text, rows, complaint):
    assert complaint in apply(text, rows)["refusal"]


TEXT = {"type": "string"}
TWO = {"type": "object", "properties": {"a": TEXT, "b": TEXT}}


@pytest.fixture
def edit(apply):
    """The parameters, or the refusal, after changing the named rows. None removes one."""

    def run(parameters, **changes):
        text = json.dumps({"name": "find", "description": "Find.", "parameters": parameters})
        rows = [(row, changes.get(row.name, {})) for row in read_table(text)[1]]
        answer = apply(text, [replace(row, **change) for row, change in rows if change is not None])
        return answer.get("refusal") or json.loads(answer["text"])["parameters"]

    return run


def test_null_as_an_alternative_is_read_like_null_as_a_type_and_keeps_its_form(apply):
    def definition(size):
        parameters = {"type": "object", "properties": {"size": size}, "required": ["size"]}
        parameters["additionalProperties"] = False
        return {"name": "find", "description": "Find.", "strict": True, "parameters": parameters}

    def optional(*choices):
        return {
            "anyOf": [{"type": "string", "enum": list(choices)}, {"type": "null"}],
            "description": "Size.",
        }

    def edited(**change):
        return json.loads(apply(text, [replace(row, **change)])["text"])

    text = json.dumps(definition(optional("S", "M")))
    as_type = definition({"type": ["string", "null"], "enum": ["S", "M", None], "description": "Size."})
    [row] = read_table(text)[1]
    assert (
        [row] == read_table(json.dumps(as_type))[1] == [Row("size", "size", "string", "Size.", False, "S\nM")]
    )
    assert edited(choices="S\nL") == definition(optional("S", "L"))
    assert edited(required=True) == definition({"type": "string", "enum": ["S", "M"], "description": "Size."})


def test_a_required_argument_that_has_no_row_stays_required(edit):
    parameters = {**TWO, "allOf": [{"properties": {"c": TEXT}}], "required": ["a", "c"]}
    assert edit(parameters, a={"required": False}, b={"required": True})["required"] == ["b", "c"]


def test_a_row_that_all_of_requires_is_ticked_and_can_be_unticked(edit):
    parameters = {**TWO, "allOf": [{"required": ["a", "b"]}]}
    assert [row.required for row in read_table(json.dumps({"parameters": parameters}))[1]] == [True, True]
    edited = edit(parameters, a={"required": False})
    assert (edited["allOf"], edited["required"]) == ([{"required": ["b"]}], ["b"])


@pytest.mark.parametrize(("first", "second"), [("x", "b"), ("b", "a")])
def test_every_rule_follows_a_rename(edit, first, second):
    def rules(a, b):
        inner = {"type": "object", "properties": {"a": TEXT}, "required": ["a"]}
        return {
            "type": "object",
            "properties": {a: TEXT, b: {"$ref": f"#/properties/{a}"}, "inner": inner},
            "required": [a],
            "dependentRequired": {a: [b], b: [a]},
            "dependentSchemas": {a: {"required": [b]}},
            "anyOf": [{"required": [a]}, {"not": {"required": [b]}}],
            "if": {"properties": {a: {"const": "a"}}},
            "examples": [{a: "a"}],
        }

    assert edit(rules("a", "b"), a={"name": first}, b={"name": second}) == rules(first, second)


def test_a_removed_argument_leaves_the_rules_that_would_demand_it(edit):
    parameters = {**TWO, "required": ["a"], "dependentRequired": {"a": ["b"], "b": ["a"]}}
    edited = edit(parameters, a=None)
    assert (edited["required"], edited["dependentRequired"]) == ([], {"b": []})


@pytest.mark.parametrize(
    ("rules", "change", "name"),
    [
        ({"not": {"required": ["a", "b"]}}, None, "a"),
        ({"additionalProperties": {"$ref": "#/properties/a"}}, None, "a"),
        ({"$ref": "#/$defs/A", "$defs": {"A": {"required": ["a"]}}}, {"name": "x"}, "a"),
        ({"$ref": "#/$defs/A", "$defs": {"A": {"required": ["a"]}}}, {"required": False}, "a"),
        ({"allOf": [{"properties": {"c": TEXT}}]}, {"name": "c"}, "c"),
    ],
)
def test_a_change_that_would_bend_a_hidden_rule_is_refused(edit, rules, change, name):
    assert f"cannot show names {name}." in edit({**TWO, **rules}, a=change)


DAY = {**TEXT, "format": "date", "pattern": "^2"}
COUNT = {"type": "integer", "minimum": 1, "default": 2}


@pytest.mark.parametrize(
    ("schema", "change", "edited"),
    [
        ({**DAY, "default": "2", "examples": ["2"]}, {"kind": "integer"}, {"type": "integer"}),
        ({**COUNT, "format": "int32"}, {"kind": "number"}, {**COUNT, "type": "number"}),
        ({**COUNT, "title": "N"}, {"kind": "string"}, {**TEXT, "title": "N"}),
        ({**DAY, "default": "2"}, {"kind": "string list"}, {"type": "array", "items": DAY}),
        ({"type": "array", "items": DAY, "minItems": 1, "default": []}, {"kind": "string"}, DAY),
        (
            {"type": "array", "items": DAY, "minItems": 1, "default": ["2"]},
            {"kind": "integer list"},
            {"type": "array", "items": {"type": "integer"}, "minItems": 1},
        ),
        ({**DAY, "default": "21"}, {"choices": "22"}, {**DAY, "enum": ["22"]}),
        (COUNT, {"choices": "2"}, {**COUNT, "enum": [2]}),
    ],
)
def test_a_change_of_type_keeps_only_what_still_fits(edit, schema, change, edited):
    assert edit({"type": "object", "properties": {"a": schema}}, a=change)["properties"]["a"] == edited


@pytest.mark.parametrize("odd", [None, 5, True, {"a": 1}, [[]], "string list"])
def test_a_half_written_schema_opens_and_is_left_as_it_is(cast, edit, odd):
    properties = {"a": {"type": odd}, "b": {"type": "array", "items": {"type": odd}}}
    rules = dict.fromkeys(["allOf", "dependentRequired", "$ref", "examples"], odd)
    parameters = {"type": "object", "properties": properties, **rules}
    definition = json.dumps({"parameters": parameters})
    page = cast.editor.send("/functions/-/parameters/", {"definition": definition}).json()
    assert page["html"].count("Set in the JSON") == 2
    assert edit(parameters, a={"name": "x"})["properties"] == {"x": properties["a"], "b": properties["b"]}
