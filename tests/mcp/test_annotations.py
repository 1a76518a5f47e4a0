"""A definition's annotations, from its file to an MCP client."""

import json
from dataclasses import asdict, replace

import pytest

from functions_app.formats.function.definition import read_definition
from functions_app.formats.function.parameters_table import Row
from functions_app.formats.providers.tool_lists import FORMATS
from tests.support.api_agent import offer
from tests.support.cast import make_pair

HINTS = {"title": "Greeting", "readOnlyHint": True, "openWorldHint": False}


def annotated(annotations):
    return json.dumps({"name": "greet", "description": "Greets.", "annotations": annotations})


def test_only_mcp_gets_them(served):
    offer(served, replace(make_pair(), definition=annotated({**HINTS, "destructiveHint": "no"})))
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    headers = {"Authorization": f"Bearer {served.key}", "Accept": "application/json, text/event-stream"}
    answer = served.client.post(f"{served.url}/mcp/desk", json=request, headers=headers)
    result = json.loads(answer.text[answer.text.index("{") :])["result"]
    assert result["tools"][0]["annotations"] == HINTS
    exports = {format: served.api("GET", f"/agents/desk/tools?format={format}") for format in FORMATS}
    assert exports["mcp"].json()["tools"][0]["annotations"] == HINTS
    assert [format for format, export in exports.items() if "Hint" in export.text] == ["mcp"]


@pytest.mark.parametrize(
    ("annotations", "advice"),
    [
        ({"readonlyHint": True}, 'Did you mean "readOnlyHint"?'),
        ({"readOnlyHint": "true"}, "true or false"),
        ({"title": 3}, "must be text"),
        ({"colour": "red"}, "The annotations are title,"),
        (["readOnlyHint"], "must be an object"),
    ],
)
def test_a_faulty_one_is_ignored_with_a_warning(annotations, advice):
    definition, (problem,) = read_definition(annotated(annotations), name="greet")
    assert (definition.annotations, problem.severity) == ({}, "warning")
    assert advice in problem.message


def test_the_parameters_table_keeps_them(cast):
    rows = json.dumps([asdict(Row(None, "name", "string", "Whom.", True, ""))])
    fields = {"definition": annotated(HINTS), "description": "Says hello.", "rows": rows}
    text = cast.editor.send("/functions/-/parameters/", fields).json()["text"]
    definition, problems = read_definition(text, name="greet")
    assert (definition.argument_names, definition.annotations, problems) == (["name"], HINTS, [])
