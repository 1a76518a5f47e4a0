import html
import json
import re
import shlex
import shutil
import sys
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from functions_app.formats.schema.samples import fits, sample_arguments
from tests.support.api_agent import CALLS
from tests.support.cast import make_pair
from tests.support.clients import run_client, support_agent
from tests.support.live import require
from tests.support.model_server import scripted_model
from tests.support.yaml_entries import builtin

AWKWARD = """it's "$(echo no)" `echo no` \\n\n</pre> {{ x }} 東京 !!"""


def pair_taking(name, argument, schema):
    parameters = {"type": "object", "properties": {argument: schema}, "required": [argument]}
    definition = json.dumps({"name": name, "description": "Echoes.", "parameters": parameters})
    return replace(make_pair(name, "air.reply_to_llm(air.args)"), definition=definition)


def snippets_on(page):
    found = re.findall(r'<pre id="snippet-(\w+)"[^>]*>(.*?)</pre>', page, re.DOTALL)
    return {name: html.unescape(text) for name, text in found}


def test_the_snippets_run_as_shown(cast, served, web_server):
    require(shutil.which("curl"), "curl on the PATH")
    support_agent(cast, pair_taking("echo", AWKWARD, {"enum": [AWKWARD]}))
    page = cast.editor.get("/s/acme/agents/support/connect/", headers={"Host": urlsplit(served.url).netloc})
    shown, arguments = snippets_on(page.content.decode()), {AWKWARD: AWKWARD}
    model = scripted_model(web_server(), [[("echo", arguments)], "Echoed."])

    def output(name, *program):
        done = run_client([*program, "-c", shown[name]], cast, served, model)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert json.loads(json.loads(output("call", "sh"))["reply"]) == arguments
    assert json.loads(output("tools", "sh"))["tools"][0]["name"] == "echo"
    names, reply = output("mcp", sys.executable).splitlines()
    assert (names, json.loads(reply)) == ("['echo']", arguments)
    assert output("openai", sys.executable) == "Echoed.\n"
    assert json.loads(model.requests[-1].json()["messages"][-1]["content"]) == arguments
    assert json.loads(shown["config"])["mcpServers"]["support"]["url"] == f"{served.url}/mcp/support"


def test_the_page_prefers_a_function_whose_sample_fits(cast, settings):
    settings.PUBLIC_URL = "https://console.example.com"
    coded = pair_taking("coded", "code", {"type": "string", "pattern": "^[0-9]+$"})
    support_agent(cast, coded, make_pair("plain", count="integer"))

    call = snippets_on(page := cast.admin.page("/agents/support/connect/"))["call"]
    assert "https://console.example.com/api/v1/agents/support/calls" in call
    assert '{"name": "plain", "arguments": {"count": 1}}' in call
    assert "do not fit" not in page
    assert "do not fit the rules of coded" in cast.admin.page("/agents/support/connect/?function=coded")


def test_only_an_admin_is_offered_to_make_a_key(cast):
    support_agent(cast, make_pair())
    assert "Make an API key" in cast.admin.page("/agents/support/connect/")
    assert "Ask an admin" in cast.editor.page("/agents/support/connect/")


def test_an_agent_without_functions_says_what_to_do(cast):
    support_agent(cast)
    assert "add a function" in cast.editor.page("/agents/support/connect/")


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "integer", "exclusiveMinimum": 5, "maximum": 9},
        {"type": "number", "maximum": 0.5},
        {"type": ["null", "string"], "minLength": 12},
        {"type": "string", "maxLength": 2},
        {"type": "string", "pattern": "^A-[0-9]+$", "examples": ["A-17"]},
        {"enum": ["a", "b"], "default": "c"},
        {"type": "array", "minItems": 2, "items": {"type": "boolean"}},
        {"anyOf": [{"$ref": "#/$defs/point"}, {"type": "null"}]},
    ],
)
def test_sample_arguments_fit_their_schema(schema):
    point = {"type": "object", "properties": {"x": {"const": 3}}, "required": ["x"]}
    parameters = {"type": "object", "properties": {"a": schema}, "required": ["a"], "$defs": {"point": point}}
    assert fits(parameters, sample_arguments(parameters))


def test_a_stepped_agent_gets_a_call_that_its_first_step_takes(cast, served):
    steps = [
        {"slug": "greet", "functions_yaml": builtin("keep", "save_variable", city="string")},
        {"slug": "later", "functions": ["search_knowledge_base"], "functions_yaml": "[]"},
    ]
    served.api("PUT", "/agents/desk", json={"steps": steps}).raise_for_status()
    body = shlex.split(snippets_on(cast.viewer.page("/agents/desk/connect/"))["call"])[-1]
    assert list(served.api("POST", CALLS, json=json.loads(body)).json()["conversation"]["variables"]) == [
        "city"
    ]
