"""Steps for a host that lists its tools only once."""

from datetime import date, timedelta

from jsonschema import Draft202012Validator

from tests.support.cast import make_pair
from tests.support.yaml_entries import builtin

SAVE = builtin("save", "save_variable", colour="string")
STEPS = [
    {
        "slug": "greet",
        "prompt": "Say hello.",
        "functions_yaml": builtin("to_pay", "proceed", "pay") + builtin("to_help", "proceed", "help"),
    },
    {"slug": "pay", "prompt": "Take the money.", "functions_yaml": builtin("paid", "proceed")},
    {"slug": "thank", "functions_yaml": builtin("bye", "end_call")},
    {"slug": "help", "functions_yaml": builtin("note", "save_variable", text="string")},
]


def call_with_all(desk, name, **more):
    body = {"name": name, "conversation": "c1"}
    return desk.api("POST", f"{desk.path}/calls?steps=all", json=body, **more).json()


def test_every_steps_functions_are_listed_until_the_call_ends(desk):
    desk.put(functions_yaml=SAVE, steps=STEPS)
    everything = ["save", "to_pay", "to_help", "paid", "bye", "note"]
    assert desk.names(steps="all") == everything
    assert desk.names(steps="current") == desk.names() == everything[:3]
    desk.call("to_pay")
    assert desk.names(steps="all") == everything
    assert "Take the money." in desk.tools(steps="all")["instructions"]
    desk.call("paid")
    desk.call("bye")
    assert desk.names(steps="all") == []
    assert desk.api("GET", f"{desk.path}/tools?steps=some").status_code == 422


def test_a_call_outside_its_step_is_told_what_to_do_first(desk):
    desk.put(steps=STEPS)
    for name, step, move in [
        ("paid", "pay", "to_pay"),
        ("bye", "thank", "to_pay"),
        ("note", "help", "to_help"),
    ]:
        refused = desk.call(name)
        assert refused["error"]["code"] == "not_available"
        assert (
            f"{name} is for the step {step}, and the conversation is at the step greet." in refused["reply"]
        )
        assert f"move on with {move}." in refused["reply"]
    desk.call("to_pay")
    assert "First do what this step's instructions say." in desk.call("to_help")["reply"]
    assert "no function named 'absent'" in desk.call("absent")["reply"]


def test_the_way_to_a_step_may_lead_through_airscript(desk):
    desk.script(make_pair("confirm", "air.proceed()"))
    desk.put(steps=[STEPS[0], {"slug": "pay", "functions": ["confirm"], "functions_yaml": "[]"}, *STEPS[2:]])
    assert "move on with to_pay." in desk.call("bye")["reply"]
    desk.call("to_pay")
    assert desk.call("bye")["reply"].endswith("instructions say. This step's functions are: confirm.")


def test_a_step_change_is_in_the_reply_once_also_for_a_retry(desk):
    desk.put(prompt="Be kind.", steps=STEPS)
    first, retry = [call_with_all(desk, "to_pay", headers={"Idempotency-Key": "k"}) for _ in range(2)]
    assert first == retry
    assert first["reply"].count("Be kind.\n\nTake the money.") == 1
    assert desk.call("paid")["reply"] == "Moved on to the step thank."


def test_one_name_in_several_steps_is_one_tool_that_fits_each(desk):
    steps = [
        {"slug": "one", "functions_yaml": builtin("next", "proceed", who="string", code="string")},
        {"slug": "two", "functions_yaml": builtin("next", "proceed", "one", code="integer", city="string")},
    ]
    desk.put(steps=steps)
    [tool] = desk.tools(steps="all")["tools"]
    assert "In the step one:" in tool["description"] and "(Arguments: code, city.)" in tool["description"]
    assert tool["parameters"]["required"] == ["code"]
    for arguments in ({"who": "Ann", "code": "a"}, {"code": 1, "city": "Oslo"}):
        Draft202012Validator(tool["parameters"]).validate(arguments)
        assert desk.call("next", arguments)["ok"]
    assert desk.call("next", {"code": 1, "city": "Oslo"})["error"]["code"] == "invalid_arguments"


def test_a_list_that_may_be_kept_has_the_transfer_outside_working_hours(desk):
    closed = [str(date.today() + timedelta(days=days)) for days in (-1, 0, 1)]
    transfer = {"enabled": True, "to": "+14155550123", "closed": closed}
    desk.put(functions_yaml=builtin("staff", "human_transfer"), transfer=transfer)
    assert desk.names(conversation="", steps="all") == ["staff"]
    assert desk.names(steps="all") == desk.names(conversation="") == []
    refused = desk.call("staff")
    assert (refused["events"], refused["error"]["code"]) == ([], "not_available")
    assert "at this hour" in refused["reply"]

    desk.put(transfer={**transfer, "enabled": False})
    assert desk.names(conversation="", steps="all") == []
