"""Replaying a function's runs through the API: what counts as the same, as changed and as not replayable."""

import json
from datetime import timedelta

import pytest
from django.db.models import F

from functions_app.models import AuditEntry, Conversation, Document, Run, RunTotal, Service, Variable
from tests.support.cast import make_pair
from tests.support.replaying import counts, install, only_change, only_reason, replay, set_variable, whats

HELLO = 'air.reply_to_llm("Hello " + air.args["who"])'


def test_runs_are_told_apart_summed_up_and_grouped(served, desk):
    install(desk, HELLO, who="string")
    results = {who: desk.call("greet", {"who": who}) for who in ("Al", "Bo", "Cy", "Dee", "Eve", "")}
    new = 'who = air.args["who"]\nwho[0]\nair.reply_to_llm(("Hi " if len(who) == 3 else "Hello ") + who)'
    report = replay(served.api, new)
    assert (
        report["summary"]
        == "3 of the last 6 calls give the same result. 2 give another reply. 1 would now fail."
    )
    failing, eve, _dee = report["changed"]
    assert (eve["run_id"], eve["before"]) == (results["Eve"]["run_id"], results["Eve"])
    assert (eve["after"]["reply"], eve["after"].keys()) == ("Hi Eve", results["Eve"].keys())
    assert (failing["after"]["error"]["code"], failing["after"]["error"]["line"]) == ("script_error", 3)
    assert [(group["verdict"], group["count"]) for group in report["groups"]] == [
        ("fails", 1),
        ("other_reply", 2),
    ]
    assert (report["newly_failing"], report["left_out"]) == (1, 0)
    assert counts(replay(served.api, new, limit=2)) == (0, 2, 0)


def test_nothing_goes_out_and_nothing_is_stored(served, desk, web_server, mail_server):
    server = web_server()
    server.route("/orders", {"id": 7})
    body = (
        f'air.reply_to_llm(await air.http_post("{server.url}/orders", json={{"n": 1}}))\n'
        'await air.send_email("ann@example.com", "Order", "Placed")\n'
        'air.save_variable("order", 7)'
    )
    install(desk, body)
    desk.call("greet")
    stored = everything_stored()
    change = only_change(replay(served.api, body.replace('"order", 7', '"order", 8')))
    assert change["after"]["conversation"]["variables"] == {"order": 8}
    assert (len(server.requests), len(mail_server.messages)) == (1, 1)
    assert everything_stored() == stored


def everything_stored():
    return [
        list(model.objects.values()) for model in (Run, RunTotal, Conversation, AuditEntry, Service, Variable)
    ]


ACTS = """headers = {"X-Shop": "a", "X-Api-Key": "k-12345678"}
await air.http_post(URL + "/orders?v=1", json={"n": 1}, headers=headers)
await air.send_message_to_user("Done")
await air.send_email("ann@example.com", "Order", "Placed", reply_to="bo@example.com")
air.save_variable("order", 7)
air.proceed()
air.reply_to_llm("ok")"""
UNSEEN = "differs in a part that the run log masks, cuts or leaves out."


def test_every_kind_of_act_makes_a_difference_beside_an_equal_reply(served, desk, web_server, mail_server):
    server = web_server()
    server.route("/orders", "fine")
    body = ACTS.replace("URL", repr(server.url))
    steps = [{"slug": slug, "functions_yaml": ""} for slug in ("one", "two", "three")]
    install(desk, body, agent={"steps": steps})
    desk.call("greet")
    request = f"A POST request to {server.address} differs."
    for old, new, what in [
        ("?v=1", "?v=2", request),
        ('"n": 1', '"n": 2', request),
        ('"X-Shop": "a"', '"X-Shop": "b"', request),
        ("k-12345678", "k-87654321", f"A request {UNSEEN}"),
        ('"Done"', '"Finished"', "A message differs."),
        ('"Done"', '"Done", show_rating=True', "A message differs."),
        ('"Placed"', '"Sent"', "A mail differs."),
        ("bo@", "cy@", f"A mail {UNSEEN}"),
        ('"order", 7', '"order", 8', "The saved value order differs."),
        ('air.save_variable("order", 7)', "", "The saved value order is gone."),
        ("proceed()", 'proceed("three")', "The step event differs."),
        ("air.reply", "air.loop_back = True\nair.reply", "loop_back differs."),
    ]:
        change = only_change(replay(served.api, body.replace(old, new)))
        assert (change["verdict"], whats(change)) == ("other_effects", [what])
        assert "k-87654321" not in str(change)
    assert counts(replay(served.api, f'print("tidied")\n{body}'.replace("X-Shop", "x-shop"))) == (1, 0, 0)


def test_a_call_has_its_conversation_history_time_and_variables_again(served, desk):
    body = (
        'air.reply_to_llm([air.context, air.history, air.get_config("city"), str(air.time())])\n'
        'air.save_variable("visits", air.context["variables"].get("visits", 0) + 1)\n'
        "air.proceed()"
    )
    install(desk, body, agent={"steps": [{"slug": slug, "functions_yaml": ""} for slug in "abc"]})
    set_variable(served, "city", value="Leeds")
    for _ in range(2):
        assert desk.call("greet", caller="+14155550100", history=[{"role": "user", "content": "Hi"}])["ok"]
    set_variable(served, "city", value="York")
    assert counts(replay(served.api, f"{body}\npass")) == (2, 0, 0)


def test_new_text_gets_the_surroundings_that_the_old_did_not_read(served, desk):
    install(desk, "air.proceed()", agent={"steps": [{"slug": slug, "functions_yaml": ""} for slug in "abc"]})
    served.api("PUT", "/agents/desk/conversations/c1", json={"variables": {"tier": "gold"}})
    for _ in range(2):
        desk.call("greet", caller="Ann")
    Run.objects.update(started_at=F("started_at") - timedelta(days=3))
    new = (
        "air.proceed()\nc = air.context\n"
        'air.reply_to_llm([c["step"], c["caller"], c["variables"]["tier"], str(air.time())[:10]])'
    )
    second, first = replay(served.api, new)["changed"]
    day = str(Run.objects.last().started_at.date())
    assert json.loads(first["after"]["reply"]) == ["a", "Ann", "gold", day]
    assert json.loads(second["after"]["reply"])[0] == "b"
    assert first["after"]["events"] == first["before"]["events"]


def test_what_a_run_did_not_record_is_not_guessed(served, desk):
    body = 'air.save_variable("seen", 1)\nair.reply_to_llm("ok")'
    install(desk, body)
    desk.call("greet", history=[{"role": "user", "content": "Hi"}])
    assert "reads the history" in only_reason(replay(served.api, f"{body}\nprint(air.history)"))
    guarded = f'if "seen" in air.context["variables"]:\n    return\n{body}'
    assert "has overwritten" in only_reason(replay(served.api, guarded))
    assert counts(replay(served.api, f'{body}\nprint("order history", air.context["caller"])')) == (1, 0, 0)


@pytest.mark.parametrize(
    ("value", "new", "verdict"),
    [
        ("Leeds", 'air.reply_to_llm("hello " + air.get_config("city"))', "other_reply"),
        ("", "air.reply_to_llm(f\"hello {air.get_config('city')}\")", "other_reply"),
        ("", 'air.reply_to_llm(air.get_config("city", "bye"))', "other_reply"),
        ("", 'air.reply_to_llm(air.get_config("city").upper())', "fails"),
    ],
)
def test_a_newly_read_variable_fares_as_in_a_live_call(served, desk, value, new, verdict):
    install(desk, 'air.reply_to_llm("hello")')
    desk.call("greet")
    if value:
        set_variable(served, "city", value=value)
    change = only_change(replay(served.api, new))
    install(desk, new)
    live = desk.call("greet")
    assert change["verdict"] == verdict
    assert (change["after"]["reply"], change["after"]["error"]) == (live["reply"], live["error"])


def test_a_variable_that_was_empty_stays_empty(served, desk):
    body = 'air.reply_to_llm(str(air.get_config("city")))'
    install(desk, body)
    desk.call("greet")
    set_variable(served, "city", value="Leeds")
    assert counts(replay(served.api, f"{body}\npass")) == (1, 0, 0)


def test_arguments_that_the_new_schema_refuses_would_fail(served, desk):
    install(desk, HELLO, who="string")
    desk.call("greet", {"who": "Al"})
    change = only_change(
        replay(served.api, HELLO, definition=make_pair(who="string", age="integer").definition)
    )
    assert (change["verdict"], change["after"]["error"]["code"]) == ("fails", "invalid_arguments")


def test_runs_that_failed_may_fail_alike_or_otherwise_or_succeed(served, desk):
    body = 'air.reply_to_llm(str(1 // air.args["n"]))'
    install(desk, body, n="integer")
    desk.call("greet", {"n": 0})
    desk.call("greet", "{not json")
    assert counts(replay(served.api, f"pass\n{body}")) == (2, 0, 0)
    for new, verdict in [('air.reply_to_llm("0")', "succeeds"), ('[][air.args["n"]]', "other_failure")]:
        report = replay(served.api, new)
        assert ([each["verdict"] for each in report["changed"]], report["newly_failing"]) == ([verdict], 0)


def test_failures_that_differ_only_in_their_data_are_one_group(served, desk):
    install(desk, HELLO, who="string")
    for who in ("Al", "Bo"):
        desk.call("greet", {"who": who})
    [group] = replay(served.api, 'int(air.args["who"])')["groups"]
    assert group["title"].startswith("Fails on line 2: ValueError") and group["title"].endswith(
        "'Bo' (and the like)"
    )


def test_calls_that_the_saved_text_fails_already_are_not_newly_failing(served, desk):
    install(desk, HELLO, who="string")
    for who in ("", "A", "Al"):
        desk.call("greet", {"who": who})
    desk.script(make_pair(body=f'air.args["who"][0]\n{HELLO}', who="string"))
    report = replay(served.api, f'air.args["who"][1]\n{HELLO}')
    assert [(each["verdict"], each["as_saved"]) for each in report["changed"]] == [
        ("fails", False),
        ("fails", True),
    ]
    assert report["newly_failing"] == 1


@pytest.mark.parametrize(
    "body",
    [
        "air.reply_to_llm(air.uuid())",
        # Nearly every seed repeats this run, by luck.
        'import random\nair.reply_to_llm("rare" if random.random() < 0.001 else "usual")',
        'import random\nair.reply_to_llm("rare" if random.random() > 0.999 else "usual")',
    ],
)
def test_a_run_that_hangs_on_chance_is_not_replayable(served, desk, body):
    install(desk, body)
    desk.call("greet")
    assert "random values" in only_reason(replay(served.api, body))
    assert "random values" in only_reason(replay(served.api, 'air.reply_to_llm("usual")'))


def test_chance_counts_only_where_it_shows(served, desk):
    body = 'import random\nawait air.sleep(random.random() / 100)\nair.reply_to_llm("usual")'
    install(desk, body)
    desk.call("greet")
    assert counts(replay(served.api, f"{body}\npass")) == (1, 0, 0)
    lucky = 'import random\nair.reply_to_llm("rare" if random.random() < 0.01 else "usual")'
    assert "The new text uses random values" in only_reason(replay(served.api, lucky))
    assert only_change(replay(served.api, "air.reply_to_llm(air.uuid())"))["verdict"] == "other_reply"


def test_waits_take_no_time_but_count_against_the_limit(served, desk):
    install(desk, "pass")
    desk.call("greet")
    assert counts(replay(served.api, "await air.sleep(20)")) == (1, 0, 0)
    change = only_change(replay(served.api, "await air.sleep(20)\nawait air.sleep(20)"))
    assert change["after"]["error"]["code"] == "timeout"


def test_a_run_that_was_broken_off_is_not_replayable(served, desk):
    install(desk, "await air.sleep(1000)")
    desk.call("greet")
    assert "broken off (timeout)" in only_reason(replay(served.api, "pass"))


def test_a_run_of_a_release_that_kept_no_inputs_is_replayed_if_todays_values_repeat_it(served, desk):
    body = 'air.reply_to_llm(air.get_config("city"))'
    install(desk, body)
    set_variable(served, "city", value="Leeds")
    result = desk.call("greet")
    del result["recorded"]
    Run.objects.update(inputs={}, result=result)
    assert only_change(replay(served.api, "pass"))["before"]["reply"] == "Leeds"
    set_variable(served, "city", value="York")
    assert "does not give the same reply again" in only_reason(replay(served.api, body))


def test_a_damaged_record_spoils_no_other(served, desk):
    install(desk, "pass")
    damaged, _whole = desk.call("greet"), desk.call("greet")
    Run.objects.filter(run_id=damaged["run_id"]).update(trace=[{"kind": "request"}])
    assert counts(replay(served.api, "pass")) == (1, 0, 1)


def test_a_search_gets_its_recorded_passages_and_no_others(served, desk):
    for title in ("Returns", "Refunds"):
        served.api("POST", "/knowledge", json={"title": title, "text": "Send the parcel back."})
    body = 'air.reply_to_llm(await air.search("parcel", limit=1))'
    install(desk, body)
    assert "parcel" in desk.call("greet")["reply"]
    Document.objects.all().delete()
    assert counts(replay(served.api, f"{body}\npass")) == (1, 0, 0)
    for new in (body.replace("parcel", "box"), body.replace("limit=1", "limit=2")):
        assert "a search that has no recorded answer" in only_reason(replay(served.api, new))


def test_a_mail_that_failed_and_a_transfer_fare_as_they_did(served, desk, mail_server):
    mail_server.unknown.add("gone@example.com")
    body = (
        'sent = [await air.send_email(to, "Hi", "Hello") for to in ("ann@example.com", "gone@example.com")]\n'
        "air.reply_to_llm([sent, air.transfer()])"
    )
    install(desk, body, agent={"transfer": {"enabled": True, "to": "+14155550100"}})
    assert desk.call("greet")["reply"] == "[[true, false], true]"
    served.api("DELETE", "/agents/desk")
    assert counts(replay(served.api, f"{body}\npass")) == (1, 0, 0)


def test_a_long_difference_is_cut_down_to_where_it_is(served, desk):
    install(desk, 'air.reply_to_llm("x" * 50000 + "old" + "y" * 50000)')
    desk.call("greet")
    change = only_change(replay(served.api, 'air.reply_to_llm("x" * 50000 + "new" + "y" * 50000)'))
    [difference] = change["differences"]
    assert "xoldy" in difference["before"] and "xnewy" in difference["after"]
    assert len(difference["after"]) < 20_000 < len(change["after"]["reply"])


def test_what_cannot_be_replayed_is_refused(served, desk, cast):
    install(desk, "pass")
    assert replay(served.api, "pass")["summary"] == "There are no recent calls to replay."
    code = make_pair().code
    broken = served.api("POST", "/functions/greet/replay", json={"code": "async def run(air:"})
    assert (broken.status_code, broken.json()["problems"][0]["file"]) == (422, "greet.py")
    for path, fields, status in [
        ("/functions/greet", {"definition": "{"}, 422),
        ("/functions/greet", {"limit": 0}, 422),
        ("/functions/greet", {"limit": 1001}, 422),
        ("/functions/unknown", {}, 404),
        ("/functions/lib.greet", {}, 404),
        ("/libraries/greet", {}, 404),
    ]:
        assert served.api("POST", f"{path}/replay", json={"code": code, **fields}).status_code == status
    for key, status in [(cast.call_key, 403), (cast.stranger_key, 404)]:
        assert served.api("POST", "/functions/greet/replay", key, json={"code": code}).status_code == status
