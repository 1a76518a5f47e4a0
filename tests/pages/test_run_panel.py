"""Running unsaved text from the editor."""

import json
from dataclasses import replace

from functions_app.actions.agents import create_agent
from functions_app.actions.variables import VariableChange, change_variables
from tests.cast import make_pair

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
