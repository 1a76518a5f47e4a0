"""Saved tests of functions that use the store, ask for approval, go on in the background or fail."""

from dataclasses import replace
from textwrap import dedent

import pytest

from console.cli import main
from functions_app.formats.function.pair import check_pair
from functions_app.limits import limits
from functions_app.runtime.amending import amended
from functions_app.runtime.saved_tests import run_tests
from tests.support.cast import make_pair

COUNT = 'air.reply_to_llm(str(await air.store.increment("count", scope={!r})))'
ASK = 'await air.require_approval("Refund 250 EUR")\n'
PAY = 'await air.http_post("https://shop.example.com/refunds", "{}")\nair.reply_to_llm("Refunded.")'
PAID = 'http: [{method: POST, url: "https://shop.example.com/refunds", required: true}]'
EARLY = 'air.continue_in_background("Started.")\nawait air.sleep(100)\nair.reply_to_llm("Done.")'
SCOPED = """\
await air.store.increment("count")
await air.store.increment("count", scope="service")
await air.store.delete("lock")
await air.store.set("next", "abcdefgh-2", secret=True)
air.reply_to_llm(await air.store.get("session"))"""


@pytest.fixture
def run(tmp_path, capsys):
    def run(tests, body):
        for name, text in replace(make_pair("stock", body), tests=dedent(tests)).files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return main(["test", str(tmp_path)]), capsys.readouterr().out

    return run


def one_test(fields):
    return f"- {{name: it, {fields}}}\n"


@pytest.mark.parametrize("scope", ["agent", "service", "caller"])
def test_a_plain_value_is_found_in_any_scope(run, scope):
    test = one_test('caller: "+1 (555) 010-0100", store: {count: 3}, expect: {reply: 4, store: {count: 4}}')
    assert run(test, COUNT.format(scope))[0] == 0


def test_values_expire_by_the_clock_of_the_test(run):
    body = """\
await air.store.set("lock", 1, ttl=5)
await air.store.set("kept", 1, ttl=5)
await air.store.set("kept", 2)
await air.store.set("mark", 1, ttl=5)
counts = []
for _ in range(4):
    counts.append(await air.store.increment("count", ttl=5))
    await air.sleep(3)
air.reply_to_llm([counts, await air.store.set("lock", 3, if_absent=True)])"""
    test = one_test('expect: {reply: "[[1, 2, 1, 2], true]", store: {lock: 3, kept: 2, mark: null}}')
    status, out = run(test, body)
    assert status == 0, out


def test_entries_give_scopes_and_secrets(run):
    test = """\
    - name: it
      store:
        - {key: count, value: 10, scope: service}
        - {key: count, value: 1}
        - {key: lock, value: true}
        - {key: session, value: 12345678, secret: true}
      expect:
        reply: "[redacted stored secret 2]"
        store:
          - {key: count, value: 2.0, scope: agent}
          - {key: count, value: 11, scope: service}
          - {key: lock, value: null}
          - {key: next, secret: true}
    """
    status, out = run(test, SCOPED)
    assert status == 0, out


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        (ASK + PAY, f"approval: Yes, {PAID}, expect: {{approval_contains: 250 EUR, reply: Refunded.}}"),
        (ASK + PAY, "approval: denied, expect: {reply_contains: Nothing has been done}"),
        (ASK + PAY, "expect: {asked: true}"),
        (ASK + ASK + PAY, "approval: [approved, declined]"),
        (EARLY, "expect: {early_reply: Started., reply: Done.}"),
        (COUNT.format("agent"), "store: {count: null}, expect: {reply: 1}"),
        (
            COUNT.format("caller"),
            "caller: c, store: {count: 1, caller: {count: 3}}, expect: {store: {caller: {count: 4}}}",
        ),
        ('air.fail("It is down.")', "expect: {error: function_failed, reply: It is down.}"),
    ],
)
def test_what_passes(run, body, fields):
    status, out = run(one_test(fields), body)
    assert status == 0, out


@pytest.mark.parametrize(
    ("body", "fields", "difference"),
    [
        (PAY, f"approval: approved, {PAID}", "did not ask for approval"),
        ("pass", "approval: declined, expect: {asked: true, approval_contains: 250}", "did not ask"),
        (ASK + PAY, f"{PAID}, expect: {{reply: Refunded.}}", "approval that the test does not answer"),
        (ASK + EARLY, "expect: {asked: true, early_reply: Started.}", "write approval: approved"),
        (ASK, "expect: {asked: false}", "though it should not"),
        (ASK, "approval: [yes, yes]", "2 answers under approval, and the call asked for 1"),
        (ASK, "approval: no, expect: {approval_contains: 300 EUR}", "The question lacks something"),
        (EARLY, "expect: {early_reply: Wait.}", "The early reply differs"),
        ("pass", "expect: {early_reply_contains: Start}", "did not go on in the background"),
        (COUNT.format("agent"), "expect: {store: {count: true}}", "Expected 'true', got '1'"),
        (COUNT.format("agent"), 'expect: {store: {count: "1"}}', "The stored value count differs"),
        (COUNT.format("agent"), "expect: {store: {cuont: 1}}", "The call wrote count (agent)"),
        (
            SCOPED,
            "store: [{key: count, value: 5, scope: service}], expect: {store: {count: 1}}",
            "scope service",
        ),
        ('air.fail("It is down.")', "expect: {reply: Done.}", "It is down."),
        ('air.fail("It is down.")', "expect: {ok: false, reply_contains: could not be done}", "lacks"),
    ],
)
def test_a_difference_is_named_and_can_be_expected(body, fields, difference):
    pair = replace(make_pair(body=body), tests=one_test(fields))
    [outcome] = run_tests(pair, check_pair(pair))
    assert difference in outcome.as_problem().message

    pair = amended(pair, expect=[outcome], drop=[], tenant="")
    assert run_tests(pair, check_pair(pair))[0].differences == []


def test_a_payment_without_its_approval_names_both(run):
    status, out = run(one_test("approval: declined"), PAY)
    assert status == 1 and "did not ask for approval" in out and "No entry under http matches POST" in out


def test_a_test_does_not_get_the_time_of_the_background(run, monkeypatch):
    brief = replace(limits(), call_seconds=1)
    monkeypatch.setattr("functions_app.runtime.saved_tests.limits", lambda: brief)
    status, out = run(
        one_test("args: {}"), 'air.continue_in_background("Soon.")\nwhile True:\n    await air.sleep(1)'
    )
    assert status == 1 and "the limit for a test" in out


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("approval: maybe", "Write approved or declined"),
        ("approval: [no, yes]", "A declined call ends there"),
        ("store: count", "store must be key: value lines"),
        ("store: [{count: 3}]", "store must be key: value lines"),
        ("store: {key: count, value: 3}", "those go in a list"),
        ("store: {count: {value: 3, scope: agent}}", "those go in a list"),
        ("store: [{key: a}]", "lacks the field value"),
        ("store: [{key: a, value: 1, scope: servce}]", "Did you mean service?"),
        ("store: [{key: a, value: 1, scope: caller}]", "needs a caller"),
        ("store: [{key: a, value: [1], secret: true}]", "must be text"),
        ("store: [{key: a, value: 1}, {key: a, value: 2}]", "twice"),
        ("expect: {asked: Refund}", "use approval_contains"),
    ],
)
def test_a_slip_is_reported_on_its_line(run, field, message):
    status, out = run(f"- name: it\n  {field}\n", "pass")
    assert status == 1 and "stock.tests.yaml:2:" in out and message in out
