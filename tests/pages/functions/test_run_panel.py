"""Running unsaved text from the editor."""

import json
import re
from dataclasses import replace

import pytest

from functions_app.actions.agents import create_agent
from functions_app.actions.variables import VariableChange, change_variables
from tests.support.cast import make_pair

SCRIPT = "<script>alert(1)</script>"


def run(person, body, **fields):
    return person.edit("run", make_pair(body=body), **{"arguments": "{}", **fields})["panels"]["result"]


def test_meeting_the_guard_names_the_setting(cast, web_server):
    server = web_server(allowed=False)
    assert "AIRSCRIPT_ALLOW_PRIVATE" in run(
        cast.editor, f"air.reply_to_llm(await air.http_get({server.url!r}))"
    )
    assert server.requests == []


def test_mail_is_only_shown_unless_asked_for(cast, mail_server):
    body = 'air.reply_to_llm(await air.send_email("to@example.com", "Your parcel", "It left."))'
    assert "Your parcel" in run(cast.editor, body) and mail_server.messages == []
    run(cast.editor, body, send_mail="on")
    assert [message["Subject"] for message in mail_server.messages] == ["Your parcel"]


def test_a_secret_typed_for_one_run_is_redacted(cast):
    result = run(
        cast.editor, 'air.reply_to_llm(air.get_config("api_key"))', **{"variable:api_key": "hush-4f9a71"}
    )
    assert "[redacted api_key]" in result and "hush-4f9a71" not in result


def test_an_error_points_to_its_line_and_bad_arguments_are_named(cast):
    assert "Go to line 3" in run(cast.editor, "count = 0\nair.reply_to_llm(1 / count)")
    assert "invalid_arguments" in run(cast.editor, 'air.reply_to_llm("hi")', arguments="{oops")


def test_text_with_errors_is_not_run(cast):
    answer = cast.editor.edit("run", make_pair(body="import os"), arguments="{}")
    assert answer["refusal"].startswith("Not run") and "result" not in answer["panels"]


def test_markup_stays_text_everywhere(cast):
    text = f"</textarea>{SCRIPT}"
    body = f'text = air.args["text"]\nprint(text, air.get_config({text!r}))\nair.reply_to_llm(text)'
    pair = make_pair(
        body=f"{body}\nawait air.send_message_to_user(text)\nraise ValueError(text)", text="string"
    )
    pair = replace(pair, definition=pair.definition.replace("About", text).replace(': "text"', f': "{text}"'))
    panels = [
        cast.editor.edit("save", pair),
        cast.editor.edit("run", pair, arguments=json.dumps({"text": text})),
    ]
    panels.append(cast.editor.edit("save", make_pair(), 0))
    agent = create_agent(cast.editor.actor, name=text, prompt=text, functions=["greet"])
    change_variables(cast.editor.actor, agent=agent, changes=[VariableChange(text, f'">{text}')])
    paths = [
        "/functions/",
        f"/functions/?q={text}",
        "/functions/greet/",
        "/functions/greet/delete/",
        "/agents/",
    ]
    paths += [f"/agents/{agent.slug}/{tab}" for tab in ("", "variables/", "delete/")]
    for html in [*("".join(each["panels"].values()) for each in panels), *map(cast.admin.page, paths)]:
        assert "&lt;script&gt;" in html and "<script>alert" not in html


@pytest.mark.parametrize(
    ("schema", "kind", "label"),
    [
        ({"type": "integer"}, "number", "integer"),
        ({"type": ["integer", "null"]}, "number", "integer, optional"),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, "text", "string, optional"),
        ({"oneOf": [{"type": "integer"}, {"type": "number"}]}, "number", "integer or number"),
        ({"anyOf": [{"type": "boolean"}, {"type": "null"}]}, "choice", "boolean, optional"),
        ({"anyOf": [{"$ref": "#/$defs/size"}, {"type": "null"}]}, "choice", "string, optional"),
        ({"anyOf": [{"$ref": "#/$defs/size"}, {"type": "string"}]}, "text", "string"),
        ({"allOf": [{"$ref": "#/$defs/size"}]}, "choice", "string"),
        ({"type": ["string", "array"]}, "json", "string or array"),
        (True, "json", "JSON"),
    ],
)
def test_an_argument_gets_the_input_of_its_type_however_the_schema_spells_it(cast, schema, kind, label):
    parameters = {
        "type": "object",
        "allOf": [{"properties": {"value": schema}, "required": ["value"]}],
        "$defs": {"size": {"type": "string", "enum": ["S", "M"]}},
    }
    definition = json.dumps({"name": "greet", "description": "Greets.", "parameters": parameters})
    html = cast.editor.edit("check", replace(make_pair(), definition=definition))["panels"]["run-arguments"]
    assert re.findall(r'data-kind="(\w+)"', html) == [kind]
    assert f'<span class="hint">{label}</span>' in html


def remembered(person, arguments, **fields):
    return person.send("/functions/-/arguments/", {"arguments": arguments, **fields}).json()["arguments"]


def test_no_secret_or_typed_variable_is_among_the_arguments_to_remember(cast):
    cast.editor.edit("save", make_pair(body='air.reply_to_llm(air.get_config("api_key"))'))
    agent = create_agent(cast.editor.actor, name="Support", functions=["greet"])
    change_variables(cast.editor.actor, agent=agent, changes=[VariableChange("api_key", "stored-4f9a71")])
    harmless = {"city": "Zürich", "id": 12345678901234567890}
    arguments = {
        **harmless,
        "password": "by its name",
        "login": [{"token": "by an inner name"}],
        "header": "Bearer 0123456789abcdef0123",
        "pasted": "it is stored-4f9a71",
        "address": "https://typed.example/orders",
        "long": "x" * 30_000,
    }
    fields = {"agent": agent.slug, "variable:url": "https://typed.example"}
    assert json.loads(remembered(cast.editor, json.dumps(arguments), **fields)) == harmless


@pytest.mark.parametrize(
    "text", ['{"password": "unclosed', "[1]", "[" * 100_000, '{"a": "\\ud800"}'], ids=len
)
def test_text_that_is_no_json_object_is_not_remembered(cast, text):
    assert remembered(cast.editor, text) is None
