"""A plain value that becomes a secret is masked wherever earlier calls left it."""

from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import transaction

from console.housekeeping import JOBS
from functions_app.actions import past_rows, past_runs
from functions_app.actions.actors import OPERATOR
from functions_app.actions.past_runs import mask_in_stored_runs
from functions_app.actions.services import delete_service
from functions_app.models import Approval, Conversation, Run, StoredValue
from functions_app.models.store import StoreTotal
from tests.support import chatting
from tests.support.api_agent import call, eventually, offer
from tests.support.cast import make_pair, reading
from tests.support.personal import NUMBER, left_by_calls, offer_desk, visit_desk
from vault.models import Secret

VALUE = "Wombat/77 +x"
MARKER = "[redacted account]"
SPREAD = """value = air.get_config("account")
await air.http_post("{url}/echo", params={{"q": value}}, json={{"b": air.base64_encode(value)}})
print(value)
air.save_variable("kept", value)
await air.send_message_to_user("<b>" + value + "</b>")
air.reply_to_llm(value)"""


def set_value(served, value, name="account", agent="desk"):
    served.api("PUT", f"/agents/{agent}/variables/{name}", json={"value": value}).raise_for_status()


def test_every_spelling_goes_from_runs_retries_and_conversations(served, cast, web_server):
    server = web_server()
    server.route("/echo", lambda request: request.target)
    failing = make_pair("fail", "raise ValueError(air.args['text'])", text="string")
    offer(served, make_pair(body=SPREAD.format(url=server.url)), failing)
    set_value(served, VALUE)
    once = {"headers": {"Idempotency-Key": "once"}, "conversation": "c"}
    first = call(served, **once)
    failed = call(served, "fail", arguments={"text": VALUE})
    encoded = b64encode(VALUE.encode()).decode()
    assert first["reply"] == VALUE and encoded in left_by_calls()

    mask_in_stored_runs(cast.admin.actor.service, name="account", value=VALUE)

    assert "Wombat" not in left_by_calls() and encoded not in left_by_calls()
    assert call(served, **once)["reply"] == MARKER
    assert served.api("GET", "/agents/desk/conversations/c").json()["variables"] == {"kept": MARKER}
    run = served.api("GET", f"/runs/{failed['run_id']}").json()
    assert run["arguments"] == {"text": MARKER} and MARKER in run["result"]["error"]["message"]
    kept = cast.editor.post(f"{cast.editor.home}/runs/{first['run_id']}/keep-as-test/")
    assert kept.status_code == 302


def test_stored_values_approvals_and_reports_are_masked_too(served, cast):
    offer_desk(served)
    decided = visit_desk(served, VALUE, caller=NUMBER, conversation="c")
    served.api("POST", f"/approvals/{decided}/decline", json={"note": VALUE}).raise_for_status()
    call(served, "ask", arguments={"who": VALUE}, history=[{"role": "user", "content": VALUE}])

    mask_in_stored_runs(cast.admin.actor.service, name="account", value=VALUE)

    waiting = Approval.objects.get(status="waiting")
    assert (waiting.text, waiting.frozen["arguments"]) == (f"Refund {MARKER}", {"who": VALUE})
    served.api("POST", f"/approvals/{waiting.approval_id}/decline").raise_for_status()
    assert "Wombat" not in left_by_calls()
    assert MARKER in served.api("GET", "/agents/desk/tools?conversation=c").json()["instructions"]
    assert StoredValue.objects.get(key="name").value == f'"{MARKER}"'
    assert StoreTotal.objects.get().size == sum(StoredValue.objects.values_list("size", flat=True))


def test_a_playground_chat_is_masked_and_still_opens(served, cast):
    chatting.make_agent(cast, reading("account"))
    set_value(served, VALUE, agent="support")
    assert VALUE in chatting.stream(cast.editor, "call", name="greet", arguments="{}")
    mask_in_stored_runs(cast.admin.actor.service, name="account", value=VALUE)
    assert "Wombat" not in left_by_calls()
    assert MARKER in cast.editor.get(cast.editor.home + chatting.PAGE).content.decode()


def test_only_that_service_is_masked_and_only_after_a_commit(served, cast):
    offer(served, reading("account"))
    set_value(served, VALUE)
    call(served)
    before = left_by_calls()
    mask_in_stored_runs(cast.stranger.actor.service, name="account", value=VALUE)
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        mask_in_stored_runs(cast.admin.actor.service, name="account", value=VALUE)
        raise ZeroDivisionError
    assert left_by_calls() == before and Secret.objects.count() == 1
    with transaction.atomic():
        mask_in_stored_runs(None, name="account", value=VALUE)
        assert Run.objects.get().result["reply"] == VALUE
    assert Run.objects.get().result["reply"] == MARKER


@pytest.mark.parametrize("value", ["1", "ok", "text", "print"])
def test_a_short_value_is_masked_only_where_it_was_read(served, cast, value):
    reader = make_pair(body="print(air.get_config('account'))")
    bystander = make_pair("other", f"air.save_variable('n', {value!r})\nair.reply_to_llm({value!r})")
    offer(served, reader, bystander)
    set_value(served, value)
    read = call(served)
    once = {"headers": {"Idempotency-Key": "once"}, "conversation": "c"}
    unrelated = call(served, "other", **once)
    mask_in_stored_runs(cast.admin.actor.service, name="account", value=value)
    run = served.api("GET", f"/runs/{read['run_id']}").json()
    assert run["result"] == read
    assert [(entry["kind"], entry["text"]) for entry in run["trace"]] == [("print", MARKER)]
    assert served.api("GET", f"/runs/{unrelated['run_id']}").json()["result"] == unrelated
    assert call(served, "other", **once) == unrelated
    assert Conversation.objects.get().variables == {"n": value}


def test_a_marker_in_a_message_stays_text(served, cast):
    offer(served, make_pair(body=f"await air.send_message_to_user('<i>{VALUE}</i>')"))
    call(served)
    mask_in_stored_runs(cast.admin.actor.service, name="<img src=x>", value=VALUE)
    assert Run.objects.get().result["messages"][0]["html"] == "[redacted &lt;img src=x&gt;]"


def test_what_a_call_saves_meanwhile_is_kept(served, cast, monkeypatch):
    offer(served)
    path = "/agents/desk/conversations/c"
    served.api("PUT", path, json={"variables": {"kept": VALUE}}).raise_for_status()
    changes = past_rows._changes

    def overtaken(*args):
        monkeypatch.undo()
        served.api("PUT", path, json={"variables": {"new": 1}}).raise_for_status()
        return changes(*args)

    monkeypatch.setattr(past_rows, "_changes", overtaken)
    mask_in_stored_runs(cast.admin.actor.service, name="account", value=VALUE)
    assert Conversation.objects.get().variables == {"kept": MARKER, "new": 1}


def keep_house():
    [job] = [job for job in JOBS if job.name == "mask past runs"]
    while job.work():
        pass


def keep_house_later(monkeypatch, seconds=61):
    """Keeps house once the calls that are under way now must have ended."""
    now = past_runs.time.time
    monkeypatch.setattr(past_runs.time, "time", lambda: now() + seconds)
    keep_house()


def test_housekeeping_finishes_a_long_log_and_then_forgets_the_value(served, cast, monkeypatch):
    offer(served, reading("account"))
    set_value(served, VALUE)
    for _ in range(5):
        call(served)
    monkeypatch.setattr(past_runs, "FIRST_SECONDS", 0)
    monkeypatch.setattr(past_runs, "BATCH_ROWS", 2)
    monkeypatch.setattr(past_runs, "PIECE_SECONDS", 0.002)
    monkeypatch.setattr(past_runs, "GRACE_SECONDS", -3600)
    mask_in_stored_runs(cast.admin.actor.service, name="account", value=VALUE)
    assert "Wombat" in left_by_calls() and Secret.objects.exists()
    keep_house()
    assert "Wombat" not in left_by_calls() and not Secret.objects.exists()


def test_a_call_that_was_under_way_is_masked_once_it_must_have_ended(served, cast, slow, monkeypatch):
    offer(served, make_pair(body=f"print(air.get_config('account'))\n{slow.fetch}"))
    set_value(served, VALUE)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(call, served)
        eventually(lambda: slow.requests)
        mask_in_stored_runs(cast.admin.actor.service, name="account", value=VALUE)
        keep_house()
        slow.release.set()
    assert "Wombat" in left_by_calls()
    keep_house_later(monkeypatch)
    assert "Wombat" not in left_by_calls()


def test_a_call_in_the_background_is_masked_once_it_must_have_ended(served, cast, slow, monkeypatch):
    early = 'air.continue_in_background("Working on it.")'
    offer(served, make_pair(body=f"{early}\n{slow.fetch}\nair.reply_to_llm(air.get_config('account'))"))
    set_value(served, VALUE)
    call(served, conversation="c")
    mask_in_stored_runs(cast.admin.actor.service, name="account", value=VALUE)
    keep_house_later(monkeypatch)
    slow.release.set()
    eventually(lambda: "Wombat" in left_by_calls())
    keep_house()
    assert is_pending()
    keep_house_later(monkeypatch, seconds=600)
    assert "Wombat" not in left_by_calls() and not is_pending()


def tick_secret(served, value=VALUE):
    set_value(served, value)
    served.api("PUT", "/agents/desk/variables/account", json={"secret": True}).raise_for_status()


def is_pending():
    return Secret.objects.filter(owner__startswith=past_runs.VAULT_OWNER).exists()


def test_a_conversation_keeps_the_names_of_its_saved_values(served):
    offer(served, reading("account"))
    path = "/agents/desk/conversations/c"
    served.api("PUT", path, json={"variables": {"support_ticket": 7, "team": "support"}}).raise_for_status()
    tick_secret(served, "support")
    assert served.api("GET", path).json()["variables"] == {"support_ticket": 7, "team": MARKER}


def test_calls_after_a_tick_was_taken_back_are_left_alone(served, monkeypatch):
    offer(served, make_pair(body='air.save_variable("kept", air.get_config("account"))'))
    tick_secret(served)
    plain_again = {"secret": False, "value": VALUE}
    served.api("PUT", "/agents/desk/variables/account", json=plain_again).raise_for_status()
    call(served, conversation="c", headers={"Idempotency-Key": "once"})
    keep_house_later(monkeypatch)
    assert MARKER not in left_by_calls() and not is_pending()


def test_the_value_goes_with_its_service(served):
    offer(served, reading("account"))
    tick_secret(served)
    keep_house()
    assert is_pending()
    delete_service(OPERATOR, slug="acme")
    keep_house()
    assert not is_pending()


def test_it_waits_for_a_lost_key_until_all_other_values_were_entered_again(served, cast, settings):
    offer(served, reading("account"))
    tick_secret(served)
    settings.VAULT_KEY_FILE.unlink()
    keep_house()
    assert cast.owner.post("/platform/vault/new-key/").status_code == 302
    keep_house()
    assert is_pending()
    set_value(served, "another")
    keep_house()
    assert "The vault holds 1 value, and it can be" in cast.owner.get("/platform/vault/").content.decode()
