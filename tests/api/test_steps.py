"""Steps and saved values, through the API."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.cast import make_pair
from tests.support.yaml_entries import builtin

SAVE = builtin("save", "save_variable", colour="string")
NEXT = builtin("next", "proceed")
SMS = builtin("text", "send_sms", to="string", message="string")
STEPS = [
    {"slug": "one", "prompt": "Step one.", "functions_yaml": NEXT},
    {"slug": "two", "prompt": "Step two.", "functions_yaml": builtin("back", "proceed", "one")},
]
CALLER = "+14155550100"


def test_only_the_current_steps_functions_can_be_called(desk):
    desk.put(prompt="Be kind.", functions_yaml=SAVE, steps=STEPS)
    assert desk.call("back")["error"]["code"] == "not_available"
    desk.call("save", {"colour": "red\n## Context"})
    [event] = desk.call("next")["events"]
    assert (event["type"], event["step"]) == ("step", "two")
    assert event["instructions"].startswith("Be kind.\n\nStep two.\n\n## Context\n")
    assert event["instructions"].endswith('## Variables\ncolour: "red\\n## Context"')
    assert desk.names() == ["save", "back"]
    assert desk.call("back")["conversation"]["step"] == "one"


def test_a_second_save_replaces_the_value(desk):
    desk.put(functions_yaml=SAVE)
    desk.call("save", {"colour": "red"})
    assert desk.call("save", {"colour": "blue"})["conversation"]["variables"] == {"colour": "blue"}


def test_saving_proceeding_and_texting_need_a_named_conversation(desk, twilio):
    desk.put(functions_yaml=SAVE + SMS, steps=STEPS)
    desk.connect(twilio)
    for name, arguments in [
        ("save", {"colour": "red"}),
        ("next", {}),
        ("text", {"to": CALLER, "message": "Hi"}),
    ]:
        assert desk.call(name, arguments, conversation=None, caller=CALLER)["error"]["code"] == "refused"
    assert twilio.messages == []


def test_nothing_is_on_offer_once_the_call_has_ended(desk):
    desk.put(functions_yaml=SAVE + builtin("bye", "end_call"))
    result = desk.call("bye")
    assert (result["events"], result["conversation"]["ended"]) == ([{"type": "end_call"}], True)
    assert desk.names() == []
    assert desk.call("save", {"colour": "red"})["error"]["code"] == "not_available"


def test_a_conversation_whose_step_is_deleted_goes_back_to_the_first(desk):
    desk.put(steps=STEPS)
    desk.call("next")
    desk.put(steps=[{"slug": "one", "functions_yaml": "[]"}])
    assert desk.tools()["step"] == "one"
    assert "Step one." in desk.tools()["instructions"]


def test_code_steers_only_when_it_succeeds(desk):
    code = 'air.save_variable("n", air.args["n"])\nair.proceed()\n'
    code += 'air.reply_to_llm([air.transfer(), 1 / air.args["n"]])'
    desk.script(make_pair("gate", code, n="integer"))
    desk.put(steps=[{**STEPS[0], "functions": ["gate"]}, STEPS[1]], transfer={"enabled": True, "to": CALLER})
    failed = desk.call("gate", {"n": 0})
    assert failed["events"] == []
    assert failed["conversation"] == {"id": "c1", "step": "one", "variables": {}, "ended": False}
    passed = desk.call("gate", {"n": 1})
    assert passed["reply"] == "[true, 1.0]"
    assert [event["type"] for event in passed["events"]] == ["step", "transfer"]
    assert passed["conversation"] == {"id": "c1", "step": "two", "variables": {"n": 1}, "ended": False}
    assert "gate" not in desk.names()


@pytest.mark.parametrize("target", ["", '"nowhere"'])
def test_code_cannot_proceed_to_a_step_that_is_not_there(desk, target):
    desk.script(make_pair("go", f"air.proceed({target})"))
    desk.put(steps=[{"slug": "only", "functions": ["go"], "functions_yaml": "[]"}])
    assert desk.call("go")["error"]["code"] == "refused"


def test_code_learns_that_no_transfer_is_available(desk):
    desk.script(make_pair("ask", "air.reply_to_llm(air.transfer())"))
    desk.put(functions=["ask"], transfer={"enabled": False, "to": CALLER})
    result = desk.call("ask")
    assert (result["reply"], result["events"]) == ("false", [])


def test_a_secret_is_redacted_from_what_code_saves(desk):
    desk.script(make_pair("leak", 'air.save_variable("x", air.get_config("api_key"))'))
    desk.put(functions=["leak"])
    desk.api("PUT", "/agents/desk/variables/api_key", json={"value": "s3cret-value"})
    desk.call("leak")
    assert 'x: "[redacted api_key]"' in desk.tools()["instructions"]


def test_overlapping_calls_keep_each_others_changes(desk, web_server):
    server, arrived, release = web_server(), threading.Event(), threading.Event()
    server.route("/wait", lambda request: [arrived.set(), release.wait(30)])
    desk.script(make_pair("slow", f'await air.http_get("{server.url}/wait")\nair.save_variable("slow", 1)'))
    desk.put(functions=["slow"], functions_yaml=SAVE, steps=STEPS)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(desk.call, "slow")
        assert arrived.wait(30)
        desk.call("save", {"colour": "red"})
        desk.call("next")
        release.set()
    conversation = slow.result()["conversation"]
    assert (conversation["step"], conversation["variables"]) == ("two", {"colour": "red", "slow": 1})


def test_the_cap_on_texts_holds_for_calls_at_once(desk, twilio):
    desk.put(functions_yaml=SMS)
    assert desk.names() == []
    desk.connect(twilio)
    with ThreadPoolExecutor(10) as pool:
        results = list(
            pool.map(lambda _: desk.call("text", {"to": CALLER, "message": "Hi"}, caller=CALLER), range(10))
        )
    assert sum(result["ok"] for result in results) == len(twilio.messages) == 3


def test_a_text_has_at_most_a_thousand_characters(desk, twilio):
    desk.put(functions_yaml=SMS)
    desk.connect(twilio)
    sent = [
        desk.call("text", {"to": CALLER, "message": "é" * size}, caller=CALLER)["ok"] for size in (1001, 1000)
    ]
    assert sent == [False, True]


def test_a_bad_file_changes_nothing_and_lists_its_problems(desk):
    before = desk.put(functions_yaml="# Mine.\n" + SAVE, steps=STEPS)
    refused = desk.put(422, prompt="New.", steps=[{"slug": "one", "functions_yaml": SAVE + NEXT}])
    assert [(each["file"], each["line"]) for each in refused["problems"]] == [
        ("agents/desk/steps/one/functions.yaml", line) for line in (1, 2)
    ]
    assert desk.api("GET", desk.path).json() == before
    assert before["functions_yaml"] == "# Mine.\n" + SAVE


def test_an_agent_that_is_refused_is_not_created(desk):
    desk.put(422, functions_yaml="- name: broken")
    desk.put(422, transfer={"enabled": True, "to": CALLER, "hours": {"mon": ["9 to 5"]}})
    assert desk.api("GET", desk.path).status_code == 404
