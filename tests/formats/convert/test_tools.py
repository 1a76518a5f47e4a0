import json
import re

import pytest

TEXT = {"type": "string"}
SCHEMA = {"type": "object", "properties": {"city": {**TEXT, "description": "Where."}}, "required": ["city"]}
TOOL = {"name": "weather", "description": "The weather.", "parameters": SCHEMA}
BARE = {"name": "weather", "description": "The weather."}


def paths_in(schema, prefix=""):
    """Every argument, however deep."""
    for name, each in schema.get("properties", {}).items():
        yield prefix + name
        yield from paths_in(each, f"{prefix}{name}.")
    yield from (prefix + name for name in schema.get("required", ()))
    if isinstance(schema.get("items"), dict):
        yield from paths_in(schema["items"], f"{prefix}[].")


def test_every_real_definition_converts_passes_and_keeps_its_arguments(convert, corpus):
    rows = [
        json.loads(line)["definition"] for line in (corpus / "tools_real.jsonl").read_bytes().splitlines()
    ]
    result = convert(corpus / "tools_real.jsonl")
    names = re.findall(r"^wrote (\S+)", result.report, re.MULTILINE)
    assert (result.status, len(rows), len(result.names)) == (0, 603, 603)
    assert {problem["code"] for problem in result.check()["problems"]} == {"undescribed"}
    for row, name in zip(rows, names, strict=True):
        tool = row.get("function", row)
        given = tool.get("parameters") or tool.get("input_schema") or tool.get("inputSchema") or {}
        parameters = result.definition(name)["parameters"]
        assert set(paths_in(parameters)) == set(paths_in(given)), name
        assert parameters.get("required") == given.get("required"), name
        code = (result.out / f"{name}.py").read_text()
        assert all(json.dumps(each, ensure_ascii=False) in code for each in given.get("properties", ())), name


@pytest.mark.parametrize(
    "source",
    [
        TOOL,
        [{"type": "function", **TOOL}],
        {"model": "m", "tools": [{"type": "function", "function": TOOL}]},
        {"type": "function", "function": BARE, "parameters": SCHEMA},
        {"tools": [{**BARE, "input_schema": SCHEMA}]},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [{**BARE, "inputSchema": SCHEMA}]}},
        {"tools": [{"functionDeclarations": [TOOL]}]},
        {"toolSpec": {**BARE, "inputSchema": {"json": SCHEMA}}},
        {"type": "namespace", "name": "outdoors", "tools": [TOOL]},
        {**BARE, "parameters": json.dumps(SCHEMA)},
        {**BARE, "parameters": [{"name": "city", "type": "str", "description": "Where.", "required": True}]},
        {**BARE, "parameters": {**SCHEMA["properties"], "required": ["city"]}},
        {**BARE, "parameters": {"type": "object", **SCHEMA["properties"], "required": ["city"]}},
        {**BARE, "parameters": {"properties": {**SCHEMA["properties"], "required": ["city"]}}},
        {**BARE, **SCHEMA},
        "\ufeff" + json.dumps(TOOL, indent=2).replace("\n", "\r\n"),
        f"# Ours\n- name: weather\n  description: The weather.\n  parameters: {json.dumps(SCHEMA)}\n",
    ],
)
def test_every_shape_gives_the_same_pair(convert, source):
    result = convert(source)
    assert (result.status, result.names) == (0, ["weather"])
    assert result.definition("weather") == {"type": "function", **TOOL, "strict": False}
    assert 'city = air.args["city"]' in (result.out / "weather.py").read_text()


@pytest.mark.parametrize(
    ("given", "mended"),
    [
        ({"type": "Long"}, {"type": "integer"}),
        ({"type": "List[str]"}, {"type": "array", "items": TEXT}),
        ({"type": "Optional[Dict[str, int]]"}, {"type": ["object", "null"]}),
        ({"type": "float | None"}, {"type": ["number", "null"]}),
        ({"type": "str, optional"}, TEXT),
        ({"type": ["STRING", None]}, {"type": ["string", "null"]}),
        ({"type": "any"}, {}),
        ({"type": "DataFrame"}, {"description": 'Type: "DataFrame".'}),
        ({"type": TEXT}, TEXT),
        ("int", {"type": "integer"}),
        ({**TEXT, "nullable": True, "enum": ["a"]}, {"type": ["string", "null"], "enum": ["a", None]}),
        ({"minimum": "1", "exclusiveMinimum": False, "maxLength": -1}, {"minimum": 1}),
        ({"maximum": 5, "exclusiveMaximum": True}, {"exclusiveMaximum": 5}),
        ({"items": [TEXT, {"type": "int"}]}, {"prefixItems": [TEXT, {"type": "integer"}], "items": {}}),
        ({"type": "integer", "enum": ["1", "2"]}, {"type": "integer", "enum": [1, 2]}),
        ({"type": "integer", "enum": ["low"]}, {"enum": ["low"]}),
        (
            {"type": "array", "items": TEXT, "enum": ["a"]},
            {"type": "array", "items": {**TEXT, "enum": ["a"]}},
        ),
        ({"pattern": "^(?!x)"}, {"description": "Must match the pattern ^(?!x)"}),
        ({"required": ["a", "a"]}, {"required": ["a"], "properties": {"a": {}}}),
        ({"$ref": "other.json#/Thing"}, {}),
        ({"$ref": "#/gone", "required": ["a"]}, {"required": ["a"], "properties": {"a": {}}}),
        ({"$ref": "#/properties/value"}, {}),
        ({"default": float("nan"), "description": None}, {}),
        ({"additionalProperties": "false"}, {"additionalProperties": False}),
    ],
)
def test_each_kind_of_fault_is_mended_and_reported(convert, given, mended):
    result = convert({**BARE, "parameters": {"type": "object", "properties": {"value": given}}})
    assert result.definition("weather")["parameters"]["properties"]["value"] == mended
    assert re.search(r": value(\.a)?\.$", result.report, re.MULTILINE)


def test_names_are_mended_without_displacing_good_ones(convert):
    names = ["a.b", "a_b", "A_B", "3d café", "../../x", "天气", "n" * 70, "n" * 71]
    result = convert([{"name": name} for name in names])
    written = re.findall(r"^wrote (\S+)", result.report, re.MULTILINE)
    assert written == ["a_b_2", "a_b", "A_B_3", "_3d_cafe", "x", "tool", "n" * 64, "n" * 62 + "_2"]
    assert result.report.count("Renamed from") == 7
    assert result.report.count("Wrote the description") == 8
    assert result.check()["problems"] == []


def test_strict_is_kept_only_where_it_holds(convert):
    closed = {**TOOL, "name": "closed", "parameters": {**SCHEMA, "additionalProperties": False}}
    result = convert([{**TOOL, "strict": True}, {**closed, "strict": True}])
    assert [result.definition(name)["strict"] for name in ("weather", "closed")] == [False, True]
    assert result.report.count('Turned "strict" off') == 1


def test_arguments_behind_a_reference_or_a_branch_are_read(convert):
    parameters = {"$ref": "#/$defs/Args", "$defs": {"Args": SCHEMA}, "anyOf": [{"properties": {"zip": TEXT}}]}
    code = (convert({**BARE, "parameters": parameters}).out / "weather.py").read_text()
    assert 'air.args["city"]' in code and 'air.args.get("zip")' in code


def test_a_definitions_text_stays_text(convert):
    names = [
        '"); air.reply_to_llm("ran") #',
        "a\nb\\",
        "{air}",
        "air",
        "class",
        "class_",
        "\u2028",
        "\ud800",
        "",
    ]
    properties = {name: {"type": "str", "default": '"""\n' + name} for name in names}
    result = convert({"name": "odd\x1b[2J\nwrote x", "parameters": {"properties": properties}})
    assert "\x1b" not in result.report and "\nwrote x" not in result.report
    assert {problem["code"] for problem in result.check()["problems"]} == {"undescribed"}
    assert result.call(result.names[0], {})["reply"] == "This function has not been written yet."


def test_what_cannot_be_a_function_is_skipped_with_its_reason(convert):
    result = convert([{"type": "web_search"}, {"type": "bash_20250124", "name": "bash"}, 7, TOOL])
    assert (result.status, result.names) == (0, ["weather"])
    assert 'skipped item 1: "web_search" is a tool that the provider runs itself.' in result.report
    assert "skipped bash: " in result.report and "skipped item 3: " in result.report


def test_a_damaged_line_costs_only_itself(convert):
    result = convert('{"name": "a",}\n\n{"name": "b"}\n{"name": "c"}\n')
    assert (result.status, result.names) == (1, ["b", "c"])
    assert "skipped line 1: JSON allows no trailing comma" in result.report


def test_a_repeated_key_is_reported(convert):
    assert 'the key "name" twice' in convert('{"name": "a", "name": "b"}').report


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "neither tool definitions"),
        ("Dear reader", "neither tool definitions"),
        ('[\n{"name": "a"},\n{"name": \'b\'}\n]', ":3:1: error bad_json JSON needs double quotes"),
        ("name: a\n  description: b: c\n", ":2:1: error yaml_"),
        ('{"name": "a"}'.encode("utf-16"), "not UTF-8"),
        ('// Ours\n{"name": "a"}', "JSON allows no comments"),
        ("[" * 5000 + "]" * 5000, "nested deeper"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "aliases"),
        ('{"swagger": "2.0"}', "Export it as OpenAPI 3"),
        ('{"openapi": "3.1.0"}', "no operations"),
    ],
    ids=range(10),
)
def test_an_unusable_file_names_its_cause_and_writes_nothing(convert, content, message):
    result = convert(content)
    assert result.status == 1 and message in result.errors
    assert not result.out.exists()


def test_a_bad_alias_is_named_on_its_line_in_a_file_indented_with_tabs(convert):
    fields = "".join(f"\t\t{name}: {{}}\n" for name in "abcdefgh")
    text = f"parameters:\n\tproperties:\n{fields}name: *nowhere\ntitle: a\ndescription: b\n"
    assert ":11:1: error yaml_alias" in convert(text).errors


def test_a_file_over_the_limit_or_absent_is_refused(convert, set_limits, tmp_path):
    assert convert(tmp_path / "absent.json").status == 2
    set_limits(convert_bytes=20)
    assert "limit of 20 bytes" in convert(TOOL).errors


def test_existing_work_is_replaced_only_by_force(convert):
    code = convert(TOOL).out / "weather.py"
    assert convert(TOOL).status == 0
    code.write_text("mine")
    result = convert([TOOL, {"name": "other"}])
    assert (result.status, code.read_text(), result.names) == (1, "mine", ["other", "weather"])
    assert "Pass --force" in result.report
    assert convert({"name": "Weather"}, "--force").status == 1
    assert convert(TOOL, "--force").status == 0
    assert code.read_text().startswith("async def")


def test_an_mcp_tool_keeps_its_annotations(convert):
    hints = {"title": "Weather", "readOnlyHint": True}
    result = convert({**BARE, "inputSchema": SCHEMA, "annotations": {**hints, "audience": ["user"]}})
    assert result.definition("weather")["annotations"] == hints
    assert "no use for: annotations.audience." in result.report


def test_only_a_terminal_is_shown_progress(convert, monkeypatch):
    assert "\r" not in convert([TOOL, BARE]).errors
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    result = convert([TOOL, BARE])
    shown = [text.strip() for text in result.errors.split("\r") if text]
    assert shown[:4] == ["Reading...", "Converting 1 of 2...", "Converting 2 of 2...", ""]
    assert shown[4].startswith("Wrote 2 functions") and "\r" not in result.report
