import pytest

from functions_app.formats.schema.arguments import InvalidArguments, check_arguments

EVIL, BAIT = "^(a+)+$", "a" * 100 + "!"


def one(schema, **root):
    return {"type": "object", "properties": {"a": schema}, **root}


def refusal(parameters, arguments):
    with pytest.raises(InvalidArguments) as caught:
        check_arguments(parameters, arguments)
    return str(caught.value)


@pytest.mark.parametrize(("given", "expected"), [(None, {}), (" ", {}), ('{"a": 19.99}', {"a": 19.99})])
def test_arguments_come_as_json_text_or_not_at_all(given, expected):
    assert check_arguments(one({"multipleOf": 0.01}), given) == expected


def test_each_wrong_argument_is_named_and_nothing_is_cast():
    parameters = one({"type": "boolean"}, required=["b"], additionalProperties=False)
    assert refusal(parameters, {"a": "false", "c": 1}) == (
        'Argument `a` must be of type "boolean", but is "false". Argument `b` is required. '
        "Argument `c` is not expected; leave it out."
    )


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("[]", "one JSON object"),
        ("{", "not valid JSON"),
        ('{"a": NaN}', "finite"),
        ('{"a": ["\\ud800"]}', "`a[0]`"),
        ('{"a":' + "[" * 70 + "]" * 70 + "}", "64 levels"),
        ("[" * 100_000, "64 levels"),
        ({"a": [0] * 60_000}, "values"),
    ],
    ids=range(7),
)
def test_what_is_not_plain_json_is_refused(given, cause):
    assert cause in refusal(one({}), given)


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": EVIL}, BAIT),
        ({"$schema": "http://json-schema.org/draft-07/schema#", "pattern": EVIL}, BAIT),
        ({"patternProperties": {EVIL: {}}, "additionalProperties": False}, {BAIT: 1}),
        ({"allOf": [{"patternProperties": {EVIL: {}}}], "unevaluatedProperties": False}, {BAIT: 1}),
        ({"uniqueItems": True}, [{"n": n} for n in [*range(10_000), 1.0]]),
        ({"prefixItems": [{}], "unevaluatedItems": False}, [1, 2]),
        ({"maxLength": 3}, "x" * 100_000),
    ],
    ids=range(7),
)
def test_costly_rules_give_a_short_verdict(schema, value):
    message = refusal(one(schema), {"a": value})
    assert message.startswith("Argument `a")
    assert len(message) < 200


def test_properties_described_behind_a_reference_count_as_evaluated():
    parameters = one({"$ref": "#/$defs/b", "unevaluatedProperties": False})
    parameters["$defs"] = {"b": {"properties": {"b": {"type": "integer"}}}}
    assert check_arguments(parameters, {"a": {"b": 1}}) == {"a": {"b": 1}}
    assert "`a.b`" in refusal(parameters, {"a": {"b": "1"}})


def test_a_schema_that_doubles_at_each_step_is_cut_short():
    steps = {str(n): {"anyOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)}
    parameters = one({"$ref": "#/$defs/0"}) | {"$defs": steps | {"40": {"type": "null"}}}
    assert "too long" in refusal(parameters, {"a": 1})
