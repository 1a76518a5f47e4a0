"""Failed tests in the editor, and runs that are kept there."""

import re
from dataclasses import replace
from html import unescape

import pytest

from functions_app.models import Draft, Run
from functions_app.queries.catalogue import find_function
from tests.support.cast import make_pair

POST = 'await air.http_post("https://a.test/p", json={"a": 1, "b": 2})'
RECORDED = """http: [{method: POST, url: "https://a.test/p", request_contains: '{"a": 1}', body: '[7]'}]"""


def pair_of(body, fields):
    return replace(make_pair(body=body), tests=f"# Ours\n- name: it\n  {fields}\n")


def buttons(html):
    """Each button that sends something: its verb and value by its label."""
    found = re.findall(r'data-send="[^"]*/([\w-]+)/" data-value="([^"]+)">(?s:.*?)</svg>\s*([^<]+)<', html)
    return {label: (verb, value) for verb, value, label in found}


def press(person, label, html, pair):
    verb, value = buttons(html)[label]
    return person.edit(verb, pair, value=value)


def panel(person, pair):
    return person.edit("test", pair)["panels"]["tests"]


@pytest.mark.parametrize(
    ("body", "fields", "label", "expected"),
    [
        ('air.reply_to_llm("bye")', "expect:\n    reply: |\n      hi", "the new reply", "reply: bye"),
        ('air.reply_to_llm("a c")', "expect: {reply_contains: [a, b]}", "the new reply", "[a], reply: a c}"),
        ("air.reply_to_llm(air.time().isoformat())", "expect: {reply: x}", "the new reply", "now: "),
        ('air.reply_to_llm("fine")', "expect: {error: script_error}", "the new result", "reply: fine"),
        ("1 / 0", "expect: {reply: x}", "this failure", "{ok: false, error: script_error}"),
        ("1 / 0", RECORDED, "this failure", "http: []"),
        (POST, RECORDED, "the new request", """'{"a": 1, "b": 2}'"""),
        (
            f"air.reply_to_llm({POST})",
            f"{RECORDED}\n  expect: {{reply: x}}",
            "the new result",
            "reply: '[7]'",
        ),
        ("pass", RECORDED, "the new request", "http: []"),
        (
            'await air.http_get("https://a.test/?v=2")',
            "http: [url: https://a.test/]",
            "the new request",
            "?v=2",
        ),
        (
            'await air.send_email("a@a.test", "New", "x")',
            "expect: {mail_contains: Old}",
            "the new mail",
            "[New]",
        ),
        (
            'await air.send_message_to_user("New")',
            "expect: {message_contains: Old}",
            "the new message",
            "[New]",
        ),
    ],
)
def test_a_test_can_expect_each_kind_of_new_result(cast, body, fields, label, expected):
    pair = pair_of(body, fields)
    dialog = cast.editor.edit("save", pair)["panels"]["dialog"]
    answer = press(cast.editor, f"Expect {label}", dialog, pair)
    tests = answer["files"]["tests"]
    assert expected in tests and tests.startswith("# Ours\n") and "Passed" in answer["panels"]["tests"]
    assert "Saved" in cast.editor.edit("save", replace(pair, tests=tests))["toast"]


def test_a_field_added_to_a_request_is_marked_and_nothing_follows_from_it(cast):
    shown = unescape(panel(cast.editor, pair_of(f"air.reply_to_llm(json.loads({POST})[0])", RECORDED)))
    assert "The POST request to https://a.test/p has another body." in shown
    assert '{"a": 1<mark>, "b": 2</mark>}' in shown and "TypeError" not in shown


def test_a_difference_far_into_a_reply_is_in_sight_and_stays_text(cast):
    pair = pair_of('air.reply_to_llm("x " * 9000 + "<b>")', f"expect: {{reply: {'x ' * 9000}old}}")
    assert "<mark>&lt;b&gt;</mark>" in panel(cast.editor, pair)


def test_a_request_that_has_no_recorded_answer_can_only_be_dropped(cast):
    pair = pair_of('json.loads(await air.http_get("https://b.test/"))', RECORDED)
    shown = panel(cast.editor, pair)
    assert list(buttons(shown)) == ["Drop this test"] and "TypeError" not in shown
    assert press(cast.editor, "Drop this test", shown, pair)["files"]["tests"] == "# Ours\n"


def test_a_result_that_is_never_the_same_is_not_expected(cast):
    pair = pair_of("import time\nair.reply_to_llm(str(time.perf_counter()))", "expect: {reply: x}")
    answer = press(cast.editor, "Expect the new reply", panel(cast.editor, pair), pair)
    assert "another result each time" in answer["refusal"] and "files" not in answer


def test_a_button_from_before_an_edit_changes_no_other_test(cast):
    pair = pair_of("pass", "expect: {reply: x}")
    shown = panel(cast.editor, pair)
    moved = replace(pair, tests="- {name: first, expect: {reply: y}}\n" + pair.tests)
    assert "first" in press(cast.editor, "Drop this test", shown, moved)["files"]["tests"]
    recoded = replace(pair, code=pair.code.replace("pass", 'air.reply_to_llm("unseen")'))
    assert "files" not in press(cast.editor, "Expect the new reply", shown, recoded)


def test_each_failed_test_says_whose_it_is_and_all_can_be_settled_at_once(cast):
    original = find_function(None, "search_knowledge_base").pair
    ours = replace(original, tests=original.tests + "- {name: ours, args: {query: a}, expect: {ok: yes}}\n")
    cast.editor.edit("save", ours, 1)
    typed = ours.tests + "- {name: typed, args: {query: a}}\n"
    broken = replace(ours, code="async def run(air):\n    1 / 0\n", tests=typed)
    shown = panel(cast.editor, broken)
    owners = re.findall(r'</strong> <span class="hint">([^<]+)', shown)
    assert owners == [*["From the global function"] * 2, "Saved with this function", "Not saved yet"]
    assert press(cast.editor, "Drop the 4 failed tests", shown, broken)["files"]["tests"] == ""

    reworded = replace(ours, code='async def run(air):\n    air.reply_to_llm("Ask us.")\n')
    answer = press(cast.editor, "Expect the 2 new results", panel(cast.editor, reworded), reworded)
    assert answer["panels"]["tests"].count("Passed") == 3


def keep(person, pair, ran=None, arguments="{}"):
    result = person.edit("run", ran or pair, arguments=arguments)["panels"]["result"]
    return press(person, "Keep as a test", result, pair)


@pytest.mark.parametrize("start", ["pass", "await air.send_message_to_user(air.uuid())"])
def test_a_run_of_code_that_now_replies_otherwise_is_not_kept(cast, start):
    ran, now = (make_pair(body=f'{start}\nair.reply_to_llm("{reply}")') for reply in ("hello", "bye"))
    answer = keep(cast.editor, now, ran)
    assert "files" not in answer and "Run again" in answer["panels"]["result"]

    cast.editor.edit("save", now)
    refused = cast.editor.send(f"/runs/{Run.objects.get().run_id}/keep-as-test/")
    assert "Run it again" in refused.text and not Draft.objects.exists()


def test_a_run_is_still_kept_after_a_change_that_makes_no_difference(cast):
    answer = keep(cast.editor, make_pair(body='air.reply_to_llm("hello")  # why'), make_pair())
    assert "reply: hello" in answer["files"]["tests"] and answer["toast"].startswith("Added a test.")


def test_a_test_that_checks_no_reply_says_so(cast):
    assert "checks no reply" in keep(cast.editor, make_pair(body="air.reply_to_llm(air.uuid())"))["toast"]


def test_a_run_is_kept_once_and_a_different_one_gets_its_own_name(cast):
    pair = replace(make_pair(), **keep(cast.editor, make_pair())["files"])
    assert "kept already, as the test “with no arguments”" in keep(cast.editor, pair)["refusal"]
    other = replace(pair, code=pair.code.replace("hello", "bye"))
    names = re.findall("name: (.*)", keep(cast.editor, other)["files"]["tests"])
    assert names == ["with no arguments", "with no arguments (2)"]


def test_a_run_that_does_not_fit_gives_the_true_sizes(cast):
    pair = make_pair(body='air.reply_to_llm(air.args["letter"] * 102_400)', letter="string")
    for letter in "ab":
        pair = replace(pair, **keep(cast.editor, pair, arguments=f'{{"letter": "{letter}"}}')["files"])
    answer = keep(cast.editor, pair, arguments='{"letter": "c"}')
    assert "take 100.1 KB as a test, and the tests file has used 200.2 KB of its 256 KB" in answer["refusal"]
    assert "problems" not in answer and "files" not in answer


def test_a_full_or_faulty_tests_file_takes_no_run(cast):
    assert "at most 100" in keep(cast.editor, replace(make_pair(), tests="- name: a\n" * 100))["refusal"]
    assert "errors are mended" in keep(cast.editor, replace(make_pair(), tests="- nme: a"))["refusal"]
