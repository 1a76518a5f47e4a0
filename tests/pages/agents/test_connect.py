import json
import re
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from functions_app.formats.schema.samples import fits, sample_arguments
from tests.support.cast import make_pair
from tests.support.clients import run_client, support_agent
from tests.support.connect_tab import run_curl, shown_for, snippets_on
from tests.support.connected_desk import action_entry
from tests.support.yaml_entries import builtin

AWKWARD = """it's "$(echo no)" `echo no` \\n\n</pre> {{ x }} 東京 !!"""


def pair_taking(name, argument, schema):
    parameters = {"type": "object", "properties": {argument: schema}, "required": [argument]}
    definition = json.dumps({"name": name, "description": "Echoes.", "parameters": parameters})
    return replace(make_pair(name, "air.reply_to_llm(air.args)"), definition=definition)


def test_awkward_arguments_reach_the_function_unchanged(cast, served):
    support_agent(cast, pair_taking("echo", AWKWARD, {"enum": [AWKWARD]}))
    shown = shown_for(cast, served, "support", "curl") | shown_for(cast, served, "support", "mcp")
    arguments = {AWKWARD: AWKWARD}

    assert json.loads(run_curl(cast, served, shown["call"])["reply"]) == arguments
    names, reply = run_client([sys.executable, "-c", shown["mcp"]], cast, served).stdout.splitlines()
    assert (names, json.loads(reply)) == ("['echo']", arguments)


def test_the_page_prefers_a_function_whose_sample_fits(cast, settings):
    settings.PUBLIC_URL = "https://console.example.com"
    coded = pair_taking("coded", "code", {"type": "string", "pattern": "^[0-9]+$"})
    support_agent(cast, coded, make_pair("plain", count="integer"))

    call = snippets_on(page := cast.admin.page("/agents/support/connect/"))["call"]
    assert "https://console.example.com/api/v1/agents/support/calls" in call
    assert '"name": "plain"' in call and '"arguments": {"count": 1}' in call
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


def test_samples_follow_names_and_formats():
    formats = {"check_in": "date", "end": "date", "mail_sent": "date-time"}
    names = [
        "start",
        "endTime",
        "attendee_email",
        "Phone Number",
        "time_zone",
        "file_name",
        "weekend",
        *formats,
    ]
    properties = {name: {"type": "string"} for name in names}
    for name, format in formats.items():
        properties[name]["format"] = format
    parameters = {"type": "object", "properties": properties, "required": names}

    sample = sample_arguments(parameters, "Asia/Tokyo")

    start, end = (datetime.fromisoformat(sample[name]) for name in ("start", "endTime"))
    assert datetime.now(UTC) < start < end and start.utcoffset() == timedelta(hours=9)
    assert (sample["check_in"], sample["end"]) == (str(start.date()), str(end.date()))
    assert [sample[name] for name in names[2:7]] == [
        "caller@example.com", "+12025550123", "Asia/Tokyo", "example", "example"
    ]  # fmt: skip
    assert fits(parameters, sample)


def test_a_harmless_function_comes_first_and_another_with_a_warning(cast):
    order = make_pair("order", 'await air.http_post(air.get_config("shop_url"))')
    support_agent(cast, order, make_pair("plain"))
    page = cast.viewer.page("/agents/support/connect/")
    assert '"name": "plain"' in snippets_on(page)["call"] and "may send, book" not in page
    assert "order may send, book" in cast.viewer.page("/agents/support/connect/?function=order")

    hinted = {**json.loads(order.definition), "annotations": {"readOnlyHint": True}}
    support_agent(cast, replace(order, definition=json.dumps(hinted)))
    assert "may send, book" not in cast.viewer.page("/agents/support/connect/")


def test_calcom_samples_are_taken_by_calcom(cast, served, desk, calcom):
    desk.put(time_zone="Europe/London")
    desk.connect(calcom)
    actions = ("create_booking", "cancel_booking", "list_slots", "list_bookings")
    desk.put(functions_yaml=json.dumps([action_entry(f"calcom.{action}") for action in actions]))

    def run(**query):
        return run_curl(cast, served, shown_for(cast, served, "desk", "curl", **query)["call"])["reply"]

    assert "Free slots, in Europe/London time" in run() and not calcom.bookings
    assert run(function="create_booking").startswith("Booked")
    assert "Test Caller" in run(function="list_bookings")
    assert "Put in real values" in cast.viewer.page("/agents/desk/connect/?function=cancel_booking")


def test_an_agent_whose_first_step_has_no_function_gets_snippets_and_a_warning(cast, served):
    later = {"slug": "later", "functions_yaml": builtin("keep", "save_variable", city="string")}
    greet = {"slug": "greet", "functions_yaml": "[]"}
    served.api("PUT", "/agents/desk", json={"steps": [greet, later]}).raise_for_status()

    shown = shown_for(cast, served, "desk", "curl") | shown_for(cast, served, "desk", "mcp")

    assert "call" not in shown
    assert [tool["name"] for tool in run_curl(cast, served, shown["tools"])["tools"]] == ["keep"]
    assert run_client([sys.executable, "-c", shown["mcp"]], cast, served).stdout == "['keep']\n"
    assert "The step greet has no way on" in cast.viewer.page("/agents/desk/connect/")

    greet["functions_yaml"] = builtin("keep_name", "save_variable", surname="string")
    served.api("PUT", "/agents/desk", json={"steps": [greet, later]}).raise_for_status()
    assert "The step greet has no way on" in cast.viewer.page("/agents/desk/connect/")


def test_voice_platforms_warn_of_an_address_that_they_cannot_use(cast, settings):
    support_agent(cast, make_pair())

    def warnings(address, client="vapi"):
        settings.PUBLIC_URL = address
        page = cast.viewer.page(f"/agents/support/connect/?client={client}")
        return re.findall("cannot reach|not encrypted", page)

    for host in ("localhost:8000", "10.1.2.3", "[::1]", "console", "console.internal"):
        assert warnings(f"https://{host}") == ["cannot reach"]
    assert warnings("http://console.example.com") == ["not encrypted"]
    assert warnings("https://console.example.com") == []
    assert (
        warnings("http://localhost:8000", "langchain") == warnings("http://localhost:8000", "unknown") == []
    )
