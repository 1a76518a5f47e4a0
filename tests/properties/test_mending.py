"""Mending against jsonschema's own validator, on schemas and values that nobody chose."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from functions_app.formats.schema.arguments import InvalidArguments, accept_arguments

NAMES = st.sampled_from(["a", "b", "toolCallId"])
TYPES = st.sampled_from(["string", "integer", "number", "null", "array", "object"])
SCALARS = st.sampled_from([None, True, 1, 1.0, 2.5, 1e23, "1", "x", "[", "toolCallId"])


def containers(inner):
    plain = st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3)
    return plain | plain.map(json.dumps)


def composed(inner):
    several = st.lists(inner, min_size=1, max_size=2)
    keywords = {
        "properties": st.dictionaries(NAMES, inner),
        "required": st.lists(NAMES, unique=True, max_size=1),
        **dict.fromkeys(["items", "additionalProperties", "propertyNames", "not"], inner),
        **dict.fromkeys(["anyOf", "oneOf", "allOf"], several),
    }
    rule = st.one_of([st.tuples(st.just(keyword), value) for keyword, value in keywords.items()])
    return st.lists(rule, min_size=1, max_size=3).map(dict)


VALUES = st.recursive(SCALARS, containers, max_leaves=5)
TYPED = st.fixed_dictionaries({"type": st.lists(TYPES, min_size=1, max_size=3, unique=True)})
SCHEMAS = st.recursive(TYPED | st.sampled_from([True, False, {"enum": [1, [1]]}]), composed, max_leaves=6)


@settings(max_examples=400, deadline=None)
@given(SCHEMAS, st.lists(VALUES, min_size=4, max_size=4))
def test_valid_arguments_stay_and_mended_ones_are_valid_for_good(schema, values):
    parameters = {"type": "object", "properties": {"a": schema}}
    is_valid = Draft202012Validator(parameters).is_valid
    for value in values:
        sent = {"a": value}
        before = json.dumps(sent)
        try:
            arguments, notes = accept_arguments(parameters, sent)
        except InvalidArguments:
            assert not is_valid(sent)
            continue
        assert json.dumps(sent) == before
        assert is_valid(arguments)
        assert bool(notes) == (json.dumps(arguments) != before)
        if is_valid(sent):
            # Only a whole float may differ, and it equals its integer.
            assert arguments == sent
        # An approved call and a replay are checked a second time.
        assert accept_arguments(parameters, arguments).notes == []
