import json

import pytest

from functions_app.formats.schema.arguments import InvalidArguments, accept_arguments
from tests.support.calling import call, entries, tool

INTEGER, TEXT, NULL = {"type": "integer"}, {"type": "string"}, {"type": "null"}
INTEGERS = {"type": "array", "items": INTEGER}
LINE = {"$ref": "#/$defs/line"}


def closed(required=(), **properties):
    shape = {"type": "object", "properties": properties, "required": list(required)}
    return shape | {"additionalProperties": False}


def accepted(schema, value):
    parameters = closed(["a"], a=schema) | {"$defs": {"line": closed(["n"], n=INTEGER, note=TEXT, more=LINE)}}
    return accept_arguments(parameters, {"a": value})


@pytest.mark.parametrize(
    ("schema", "sent", "expected"),
    [
        (INTEGERS, [3.0, 1e3, -0.0, 1e20, 1e23], [3, 1000, 0, 10**20, 1e23]),
        ({"enum": [1, 2, "all"]}, 2.0, 2),
        ({"allOf": [{"type": "number"}, INTEGER]}, 2.0, 2),
        ({"oneOf": [INTEGER, NULL]}, 2.0, 2),
        ({"prefixItems": [{"type": "number"}], "unevaluatedItems": INTEGER}, [1.0, 1.0], [1.0, 1]),
        (
            {"properties": {"x": {}}, "additionalProperties": INTEGER},
            {"x": 1.0, "y": 1.0},
            {"x": 1.0, "y": 1},
        ),
        ({"patternProperties": {"^n": INTEGER}}, {"n": 1.0, "x": 1.0, "no": None}, {"n": 1, "x": 1.0}),
        ({"if": {"required": ["x"]}, "then": LINE, "else": closed(y=TEXT)}, {"y": None}, {}),
        ({"items": LINE}, [{"n": 1.0, "note": None, "toolCallId": "c"}], [{"n": 1}]),
        (
            {"anyOf": [LINE, NULL]},
            ' {"n": 1, "more": "{\\"n\\": 2.0, \\"note\\": null}"}',
            {"n": 1, "more": {"n": 2}},
        ),
        ({"anyOf": [False, INTEGERS]}, "[]", []),
        ({"enum": [[1], [2]]}, "[2]", [2]),
        ({"additionalProperties": INTEGERS}, {"x": "[1]", "toolCallId": "c"}, {"x": [1]}),
        ({"propertyNames": {"maxLength": 3}}, {"x": 1, "toolCallId": "c"}, {"x": 1}),
        (
            {"oneOf": [closed(["x"], x=TEXT, y={}), closed(["x"], x=NULL, y=TEXT)]},
            {"x": None, "y": None},
            {"x": None},
        ),
    ],
)
def test_what_a_host_changed_is_mended_and_noted(schema, sent, expected):
    before = json.dumps(sent)
    arguments, notes = accepted(schema, sent)
    # As text, since 3.0 == 3.
    assert json.dumps(arguments["a"]) == json.dumps(expected)
    assert notes
    assert json.dumps(sent) == before


@pytest.mark.parametrize(
    ("schema", "sent"),
    [
        ({"type": "number", "enum": [3]}, 3.0),
        ({"anyOf": [INTEGER, {"type": "number"}]}, 3.0),
        ({"type": ["string", "array"]}, "[1]"),
        ({}, {"toolCallId": "c", "x": None, "y": "[1]", "z": 1.0}),
        (closed(toolCallId=TEXT, x={"type": ["string", "null"]}), {"toolCallId": "c", "x": None}),
    ],
)
def test_what_the_schema_takes_stays(schema, sent):
    arguments, notes = accepted(schema, sent)
    assert (json.dumps(arguments["a"]), notes) == (json.dumps(sent), [])


@pytest.mark.parametrize(
    ("schema", "sent", "told"),
    [
        (INTEGER, "3", '`a` must be of type "integer", but is "3".'),
        (INTEGER, "[3]", 'but is "[3]".'),
        (INTEGER, 3.5, "but is 3.5."),
        (INTEGERS, "3", 'but is "3".'),
        (INTEGERS, [1, None], '`a[1]` must be of type "integer", but is null.'),
        (LINE, {"n": None}, '`a.n` must be of type "integer", but is null.'),
        (LINE, {"n": 1, "other": None}, "`a.other` is not expected"),
        (closed(toolCallId=INTEGER), {"toolCallId": "c"}, "`a.toolCallId` must be of type"),
        ({"anyOf": [TEXT | {"maxLength": 2}, INTEGERS]}, "[1]", "at most 2 characters"),
        (INTEGERS, '[1, "2"]', '`a[1]` must be of type "integer", but is "2".'),
        (INTEGERS, "[1,", "That text is not valid JSON: Expecting value"),
        (INTEGERS, "[NaN]", "`a[0]` must be a finite number"),
        (INTEGERS, '["\\ud800"]', "lone surrogate"),
        (INTEGERS, "[" * 64 + "]" * 64, "64 levels"),
        (INTEGERS, "[" * 100_000, "`a` is nested more than 64 levels"),
        ({"items": {"type": "array"}}, [json.dumps([0] * 30_000)] * 2, "more than 50000 values"),
        (INTEGERS, ["x"] * 40_000, "`a[19]` must be"),
    ],
    ids=range(17),
)
def test_the_rest_is_refused_in_words_that_help(schema, sent, told):
    with pytest.raises(InvalidArguments) as caught:
        accepted(schema, sent)
    assert told in str(caught.value)


def test_the_function_and_the_log_get_the_mended_arguments_and_the_timeline_says_so():
    function = tool("air.reply_to_llm(['abcdef'[:n] for n in air.args['ns']])", ns=INTEGERS, note=TEXT)
    result = call(function, {"ns": "[2.0]", "note": None})
    assert (result.reply, result.arguments) == ('["ab"]', {"ns": [2]})
    assert [entry["text"] for entry in entries(result, "note")] == [
        "Argument `ns` came as JSON text, and was read as the list or object in it.",
        "Argument `note` is optional and may not be null, so its null was left out.",
        "Argument `ns[0]` came as a decimal, and was made the integer that it equals.",
    ]
    many = entries(call(function, {"ns": [1.0] * 2000}), "note")
    assert (len(many), many[-1]["text"]) == (21, "In all, 2,000 values in the arguments were mended.")
