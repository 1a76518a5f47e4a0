"""`airscript test`, and through it the tests file."""

from textwrap import dedent

import pytest

from console.cli import main
from functions_app.actions.bundled_functions import BUNDLED
from functions_app.runtime.saved_tests import matches
from tests.support.cast import make_pair

STOCK = """\
body = await air.http_get(
    air.get_config("inventory_url") + "/stock",
    params={"sku": air.args["sku"], "v": 2},
    headers={"Authorization": "Bearer " + air.get_config("inventory_token")},
)
air.reply_to_llm(f"{json.loads(body)['count']} of {air.args['sku']} in stock.")"""
TESTS = """\
- name: reports the count in Zürich
  args: {sku: 0012}

  variables: {inventory_url: "https://stock.example.com", inventory_token: not-a-real-token}
  http:
    - {method: GET, url: "https://stock.example.com/stock?v=2&sku=0012", status: 200, body: '{"count": 4}'}
  expect: {ok: true, reply_contains: 4 of 0012}
"""


@pytest.fixture
def run(tmp_path, capsys):
    def run(tests, body=STOCK, saved_as=None, command="test", **properties):
        pair = make_pair("stock", body, **(properties or ({"sku": "string"} if body == STOCK else {})))
        for name, text in {**pair.files, "stock.tests.yaml": dedent(tests)}.items():
            (tmp_path / name).write_text(text, **{"encoding": "utf-8", **(saved_as or {})})
        return main([command, str(tmp_path)]), capsys.readouterr().out

    return run


@pytest.mark.parametrize("saved_as", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}, {"newline": "\r"}])
def test_a_passing_test_is_listed(run, saved_as):
    status, out = run(TESTS, saved_as=saved_as)
    assert status == 0 and out.startswith("ok") and out.endswith(":1: reports the count in Zürich\n")


def test_tabs_indent_as_spaces_do(run):
    assert run(TESTS.replace("\n    ", "\n\t\t").replace("\n  ", "\n\t")) == run(TESTS)


def test_every_bundled_function_passes_tests_of_its_own(capsys):
    assert main(["test", str(BUNDLED)]) == 0
    out = capsys.readouterr().out
    assert all(f"{path.stem}.tests.yaml" in out for path in BUNDLED.glob("*.py"))


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ("4 of 0012}", "5 of 0012}", "Expected '5 of 0012', got '4 of 0012 in stock.'"),
        ("reply_contains", "reply", "The reply differs."),
        ("v=2", "v=3", "The GET request to https://stock.example.com/stock has another query."),
        ("/stock?", "/count?", "No entry under http matches GET https://stock.example.com/stock?sku=0012"),
        ("method: GET", "method: POST", "No entry under http matches"),
        ("status: 200", "status: 500", "The call failed on line 7"),
        ("status: 200", "request_contains: other-token", "stock.example.com/stock lacks something."),
        ("ok: true", "ok: false", "should fail"),
        ("reply_contains", "mail_contains", "The mail lacks something."),
        ("reply_contains", "message_contains", "The message lacks something."),
        ("  expect", '    - {url: "https://a.test/", request_contains: x}\n  expect', "No request went to"),
    ],
)
def test_a_failure_says_what_differs(run, old, new, difference):
    status, out = run(TESTS.replace(old, new))
    assert status == 1 and out.startswith("FAIL") and difference in out
    assert out.count("\n") == 2, "The cause is told without what follows from it"


def test_nothing_is_sent_even_where_it_could_be(run, web_server, mail_server):
    server = web_server()
    body = f'await air.http_get("{server.url}")\nawait air.send_email("a@example.com", "Hi", "x")'
    status, out = run("- {name: a, expect: {mail_contains: Hi}}", body)
    assert status == 1 and out.count("\n") == 2 and "No entry under http" in out
    assert server.requests == mail_server.messages == []


def test_a_test_sets_the_surroundings(run):
    body = """\
found = await air.search("x")
first, second, third = [await air.http_request("GET", "https://a.test/p") for _ in range(3)]
await air.send_message_to_user(found[0]["title"])
facts = [air.time().isoformat(), air.context["caller"], air.context["variables"]["n"]]
facts.append(air.history[0]["content"])
air.reply_to_llm(facts + [air.args, first["headers"]["link"], first["text"], second["error"], third["ok"]])"""
    tests = """\
        - name: all
          args: {count: 3, sure: yes}
          now: 2030-01-31T09:30:00+01:00
          caller: +441234567890
          saved: {n: 1}
          history: [{role: user, content: no}]
          search: [{title: Returns, text: Five days}]
          http:
            - {url: "https://a.test/*", headers: {Link: next}, body: {page: 1}}
            - {url: "https://a.test/p", error: Down}
          expect:
            message_contains: Returns
            reply: |
              ["2030-01-31T08:30:00+00:00", "+441234567890", 1, "no", {"count": 3, "sure": true}, "next", "{\\"page\\": 1}", "Down", false]
    """  # noqa: E501
    status, out = run(tests, body, count="integer", sure="boolean")
    assert status == 0, out


@pytest.mark.parametrize("command", ["test", "check"])
@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("expect:", "expects:", ":7:3: error unknown_key This test has no field"),
        ("status: 200", "status: fine", "status must be a number"),
        ("ok: true", "ok: maybe", "ok must be true or false"),
        ('url: "https://stock.example.com/', 'url: "/', "whole URL"),
        ("\n\n", "\n  now: tomorrow\n", ":3:8: error wrong_type now must be a time"),
    ],
)
def test_a_faulty_file_is_named_on_its_line(run, command, old, new, problem):
    status, out = run(TESTS.replace(old, new), command=command)
    assert status == 1 and "stock.tests.yaml" in out and problem in out


def test_a_file_that_is_not_utf_8_says_so(run):
    assert "not UTF-8" in run(TESTS, saved_as={"encoding": "cp1252"})[1]


@pytest.mark.parametrize(
    ("pattern", "url", "expected"),
    [
        ("https://A.test", "https://a.test/", True),
        ("https://a.test/São Paulo?q=a b", "https://a.test/S%C3%A3o%20Paulo?q=a+b", True),
        ("https://a.test/a/b", "https://a.test/a%2Fb", False),
        ("https://a.test/p", "https://a.test/p?x=1", False),
        ("https://a.test/p*", "https://a.test/pq/r?x=1", True),
        ("https://a.test/p/*", "https://a.test/pq", False),
        ("https://a.test/p?*", "https://a.test/p?x=1", True),
        ("https://a.test/p?b=2&a=1*", "https://a.test/p?a=12&b=2&c=3", True),
        ("https://a.test/p?b=2&*", "https://a.test/p?b=22", False),
    ],
)
def test_urls_match(pattern, url, expected):
    assert matches(pattern, url) is expected


def test_naming_a_function_without_tests_says_so(tmp_path, capsys):
    for name, text in make_pair().files.items():
        (tmp_path / name).write_text(text)
    assert main(["test", str(tmp_path / "greet.py")]) == 0
    assert "there is no greet.tests.yaml" in capsys.readouterr().err


ORDER = 'await air.http_post("https://shop.example.com/orders")\nair.reply_to_llm(1 / 0)'
FAILED = "The function failed: ZeroDivisionError: division by zero."


@pytest.mark.parametrize(
    ("expect", "passes"),
    [
        ("reply_contains: may have acted", True),
        # As an earlier release worded it.
        ("reply_contains: could not be done", True),
        (f"reply: '{FAILED} Tell the user that this could not be done.'", True),
        ("reply_contains: something else", False),
    ],
)
@pytest.mark.parametrize("answer", ["status: 201", "error: It timed out."])
def test_a_failure_after_a_post_has_the_reply_of_a_real_call(run, answer, expect, passes):
    tests = f"""\
        - name: fails late
          http: [{{method: POST, url: "https://shop.example.com/orders", {answer}}}]
          expect: {{error: script_error, {expect}}}
        """
    status, out = run(tests, ORDER)
    assert (status == 0) == passes, out


def test_an_unexpected_failure_after_a_post_says_so(run):
    _, out = run('- {name: orders, http: [{method: POST, url: "*"}]}', ORDER)
    assert "may have acted" in out
