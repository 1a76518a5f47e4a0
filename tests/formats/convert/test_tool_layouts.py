"""Arguments, and what is said about them, written in the wrong place."""

import pytest

TEXT, COUNT = {"type": "string"}, {"type": "integer"}


def holding(properties, **rules):
    return {"type": "object", "properties": properties, **rules}


def described(**texts):
    return holding({name: {"description": text} for name, text in texts.items()})


AB = {"a": TEXT, "b": COUNT}
TWO, NEEDED, CLOSED = holding(AB), holding(AB, required=["a", "b"]), holding(AB, additionalProperties=False)


@pytest.fixture
def parameters_of(convert):
    def run(tool, note):
        result = convert({"name": "act", "description": "Acts.", **tool})
        assert result.names == ["act"] and note in result.report, result.report
        parameters = result.definition("act")["parameters"]
        code = (result.out / "act.py").read_text()
        assert all(f'"{name}"' in code for name in parameters["properties"])
        return parameters

    return run


@pytest.mark.parametrize(
    ("given", "mended"),
    [
        ({"city": "Where", "days": "How many"}, described(city="Where", days="How many")),
        ({"title": "A heading", "type": "Which kind"}, described(title="A heading", type="Which kind")),
        ({"a": "str", "b": "int", "required": "a, b"}, NEEDED),
        ({"type": "string", "title": "string"}, holding({"type": TEXT, "title": TEXT})),
        (
            {"a": TEXT, "properties": {"type": "object"}},
            holding({"a": TEXT, "properties": {"type": "object"}}),
        ),
        ({"to": {"street": "Which"}}, holding({"to": described(street="Which")})),
        ({"tags": ["str"]}, holding({"tags": {"type": "array", "items": TEXT}})),
        (holding({"a": TEXT}, b=COUNT), TWO),
        (holding({}, a="str", b={}), holding({"a": TEXT, "b": {}})),
        (holding(AB, format=TEXT, default=TEXT), holding({**AB, "format": TEXT, "default": TEXT})),
        (holding({"to": holding({"a": TEXT}, b=COUNT)}), holding({"to": TWO})),
        (holding(TWO), TWO),
        (holding({**AB, "additionalProperties": False}), CLOSED),
        ({**AB, "additionalProperties": False}, CLOSED),
        (
            holding({"rows": {"type": "array", "items": TWO, "additionalProperties": False}}),
            holding({"rows": {"type": "array", "items": CLOSED}}),
        ),
    ],
)
def test_what_is_misplaced_is_moved(parameters_of, given, mended):
    assert parameters_of({"parameters": given}, "Moved ") == mended


@pytest.mark.parametrize(
    ("tool", "mended", "note"),
    [
        ({"parameters": TWO, "required": ["a", "b"]}, NEEDED, 'Moved "required"'),
        ({"parameters": TWO, "required": "a, b"}, NEEDED, 'Moved "required"'),
        ({"function": {"parameters": TWO, "required": ["a"]}, "required": ["b"]}, NEEDED, 'Moved "required"'),
        ({"parameters": TWO, "additionalProperties": False}, CLOSED, 'Moved "additionalProperties"'),
        ({"function": {"parameters": TWO}, "additional_properties": False}, CLOSED, "Moved"),
        ({"parameters": {}, "input_schema": TWO}, TWO, '"parameters" is empty'),
        ({"parameters": holding({}), "inputSchema": TWO}, TWO, '"parameters" is empty'),
        ({"parameters": TWO, "input_schema": CLOSED}, TWO, 'left out "input_schema"'),
        ({"parameters": {"type": "object", "args": AB}}, TWO, 'Read "args" as "properties"'),
        ({"parameters": holding(AB, a=COUNT)}, TWO, 'second schema beside "properties": a.'),
        ({"parameters": holding(AB, required="none")}, holding(AB, required=[]), "a list of names"),
    ],
)
def test_what_stands_beside_the_schema_is_used_or_reported(parameters_of, tool, mended, note):
    assert parameters_of(tool, note) == mended


@pytest.mark.parametrize(
    "required", ["a, b", "a b", "a and b", "['a', 'b']", ["a,b"], {"a": True, "b": True}]
)
def test_required_names_in_any_spelling(parameters_of, required):
    assert parameters_of({"parameters": holding(AB, required=required)}, "a list of names") == NEEDED


@pytest.mark.parametrize(
    "listed",
    [
        [{"name": name, "in": "query", "schema": each, "required": True} for name, each in AB.items()],
        [{"name": name, "schema": {**each, "required": True}} for name, each in AB.items()],
        [{name: {**each, "required": True}} for name, each in AB.items()],
    ],
)
def test_lists_of_arguments(parameters_of, listed):
    assert parameters_of({"parameters": listed}, "Turned a list") == NEEDED


@pytest.mark.parametrize(
    ("spelt", "mended", "note"),
    [
        ("Literal['a, b', \"c]\"]", {**TEXT, "enum": ["a, b", "c]"]}, '"enum"'),
        ("typing.Literal[1, 2]", {**COUNT, "enum": [1, 2]}, '"enum"'),
        ("Optional[Literal['a']]", {"type": ["string", "null"], "enum": ["a", None]}, '"enum"'),
        ("List[Literal['a']]", {"type": "array", "items": {**TEXT, "enum": ["a"]}}, '"items"'),
        ("Literal[Color.RED]", {"description": 'Type: "Literal[Color.RED]".'}, "Allowed any value"),
    ],
)
def test_literal_types_become_choices(parameters_of, spelt, mended, note):
    assert parameters_of({"parameters": holding({"a": {"type": spelt}})}, note) == holding({"a": mended})


def test_arguments_named_as_keywords_stay_arguments(parameters_of):
    given = holding(dict.fromkeys(["type", "properties", "required", "additionalProperties", "schema"], TEXT))
    assert parameters_of({"parameters": given}, "wrote act") == given


@pytest.mark.parametrize("keyword", ["patternProperties", "dependentSchemas", "dependencies"])
@pytest.mark.parametrize("name", ["properties", "$defs", "definitions", "items"])
def test_a_rule_keyed_by_a_keywords_name_is_mended(parameters_of, keyword, name):
    given = holding(AB, **{keyword: {name: {"type": "dict"}}})
    mended = parameters_of({"parameters": given}, 'Changed the type "dict" to "object": parameters.')
    assert mended == holding(AB, **{keyword: {name: {"type": "object"}}})
