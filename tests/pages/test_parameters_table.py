import json
from dataclasses import asdict, replace

import pytest

from functions_app.formats.definition import read_definition
from functions_app.formats.parameters_table import Row, read_table
from functions_app.formats.starter import starter_pair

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
