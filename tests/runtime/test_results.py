import json
import logging
from dataclasses import asdict, replace

import pytest

from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import failed_call
from functions_app.runtime.values import CallInput, Conversation, VariableValue
from tests.support.calling import call, entries, tool, value_of


def test_replies_join_and_a_non_string_goes_as_json():
    result = call(
        'air.reply_to_llm("Zürich 東京")\nair.reply_to_llm({"t": "21°C", "n": float("nan"), "s": {1}})'
    )
    assert result.reply == 'Zürich 東京\n{"t": "21°C", "n": null, "s": [1]}'


def test_a_function_that_does_not_reply_succeeds_and_can_loop_back():
    quiet, looping = call("pass"), call("air.loop_back = True")
    assert (quiet.ok, quiet.reply, quiet.loop_back, looping.loop_back) == (True, "", False, True)


def test_nothing_survives_from_one_call_to_the_next():
    counter = tool("seen.append(1)\nair.reply_to_llm(len(seen))", top="seen = []")
    assert [call(counter).reply for _ in range(2)] == ["1", "1"]


def test_a_function_may_reuse_the_names_of_builtins():
    top = "list = len = 3\ndef type(x):\n    return x\nstr = isinstance = None"
    assert call(tool("air.reply_to_llm([{list}, await air.gather()])", top=top)).reply == "[[3], []]"


def test_an_exception_gives_its_line_and_keeps_what_was_sent():
    result = call(tool("air.send_interim_message_to_user()\nfail()", top="def fail():\n    return {}['sku']"))
    assert (result.error.code, result.error.line) == ("script_error", 5)
    assert "KeyError" in result.error.message
    assert "KeyError" in result.reply
    assert [message.text for message in result.messages] == ["One moment, please."]


@pytest.mark.parametrize(
    "use",
    [
        "await air.http_get(5)",
        "await air.gather(air.search(None))",
        "air.time('soon')",
        "air.time(time_zone='../etc')",
        "air.time(days=10**9)",
        "air.find_all('(', 'x')",
        "air.replace('a', '\\\\2', 'a')",
        "air.hmac_sha256(None, 'x')",
        "await air.http_get('http://127.0.0.1/', headers=3)",
    ],
)
def test_a_wrong_use_of_air_is_an_exception_on_its_line(use):
    error = call(f"pass\n{use}").error
    assert (error.code, error.line) == ("script_error", 3)
    assert call(f"try:\n    {use}\nexcept Exception:\n    air.reply_to_llm('caught')").reply == "caught"


def test_arguments_that_do_not_fit_never_reach_the_code():
    result = call(tool("print('ran')", confirm={"type": "boolean"}), '{"confirm": "false"}')
    assert (result.error.code, result.trace) == ("invalid_arguments", [])
    assert "confirm" in result.reply


@pytest.mark.parametrize("odd", ["a\0b", "a\ud800b", float("nan"), json.loads("[" * 900 + "]" * 900)])
def test_every_result_is_json_that_postgresql_can_store(odd):
    echo = tool(
        "print(air.args['x'])\nair.reply_to_llm(air.args['x'])\nawait air.search(air.args['x'])", x={}
    )
    text = json.dumps(asdict(call(echo, {"x": odd})), allow_nan=False, ensure_ascii=False)
    assert b"\\u0000" not in text.encode()


def test_history_and_context_describe_the_conversation():
    history = [{"role": "user", "content": "<b>hi\nthere"}]
    conversation = Conversation("c-1", "+441234567890", "greet", {"name": "Zoë"})
    seen = value_of(
        "[air.history, air.chat_history_html, air.context]", history=history, conversation=conversation
    )
    assert seen == [
        history,
        "<p><strong>User:</strong> &lt;b&gt;hi<br>there</p>",
        {"conversation_id": "c-1", "caller": "+441234567890", "step": "greet", "variables": {"name": "Zoë"}},
    ]


def test_a_message_is_sanitised_and_has_plain_text():
    source = "<p onclick='x()'>A &amp; <b>B</b></p><script>alert(1)</script><p>1 < 2</p>"
    result = call(f"await air.send_message_to_user({source!r}, show_rating=True)")
    assert result.as_json()["messages"] == [
        {
            "kind": "message",
            "text": "A & B\n1 < 2",
            "html": "<p>A &amp; <b>B</b></p><p>1 &lt; 2</p>",
            "show_rating": True,
            "continue_message": False,
            "no_typewriter": False,
        }
    ]


def test_an_empty_variable_gives_its_default_and_is_noted():
    result = call("air.reply_to_llm([air.get_config('a'), air.get_config('b', 0), air.get_config('a')])")
    assert result.reply == "[null, 0, null]"
    assert [entry["name"] for entry in entries(result, "variable")] == ["a", "b"]


def test_an_exception_after_an_empty_variable_names_the_variable():
    error = call("url = air.get_config('shop_url') + '/x'").error
    assert (error.code, error.line) == ("missing_variable", 2)
    assert "shop_url" in error.message


def test_an_optional_variable_is_not_blamed():
    assert call("air.get_config('unit', 'kg')\n1 / 0").error.code == "script_error"


def test_only_a_plain_variable_can_be_read_by_a_computed_name():
    reader = tool(
        "try:\n    air.reply_to_llm(air.get_config(air.args['n']))\nexcept Exception:\n    pass", n={}
    )
    variables = {"city": "Oslo", "api_key": "not-a-real-key"}
    assert call(reader, {"n": "city"}, variables=variables).reply == "Oslo"
    assert call(reader, {"n": "api_key"}, variables=variables).error.code == "refused"


def test_an_unreadable_secret_fails_only_the_call_that_needs_it():
    variables = {"api_key": VariableValue("", secret=True, unreadable=True)}
    assert "vault key" in call("air.get_config('api_key', 'x')", variables=variables).error.message
    assert call("pass", variables=variables).ok


def test_a_fault_of_the_server_is_a_failed_call_and_a_log_without_secrets(caplog):
    async def broken(query, limit):
        raise RuntimeError("with not-a-real-" + "key")

    with caplog.at_level(logging.ERROR):
        result = call(
            "await air.search('x')", effects=Effects(search=broken), variables={"api_key": "not-a-real-key"}
        )
    assert result.error.code == "internal_error"
    assert "RuntimeError: with [redacted api_key]" in caplog.text


def test_another_kind_of_tool_gets_the_same_pipeline():
    async def execute(running):
        running.reply(running.read_variable("api_key"))

    other = replace(tool("air.get_config('api_key')"), execute=execute)
    assert call(other, variables={"api_key": "not-a-real-key"}).reply == "[redacted api_key]"


def test_a_call_with_no_tool_has_a_result():
    answer = failed_call(CallInput({}), "not_available", "There is no such function.").as_json()
    assert answer["error"] == {
        "code": "not_available",
        "message": "There is no such function.",
        "line": None,
        "may_have_acted": False,
    }
    assert (answer["ok"], answer["reply"]) == (False, "There is no such function.")
