"""Habits from `requests` and JavaScript, which would fail only once the function runs."""

import pytest

from tests.support.fixes import apply_fix
from tests.support.snippets import as_function, call, errors_in, in_sandbox

GET = "r = await air.http_get(URL)\n"
POST = "r = await air.http_post(URL)\n"
REQUEST = "r = await air.http_request('GET', URL)\n"
WRAPPER = "class Page:\n    def __init__(self, text):\n        self.text = text\n"


@pytest.fixture
def function(web_server):
    server = web_server()
    server.route("/", {"n": 4})
    return lambda snippet: as_function(snippet.replace("URL", repr(server.url)))


@pytest.mark.parametrize(
    ("snippet", "advice", "result"),
    [
        (GET + "r.json()['n']", "json.loads(r)", 4),
        (GET + "r = r.json()\nr['n']", "json.loads(r)", 4),
        (POST + "r.text", "Write `r`", '{"n": 4}'),
        ("(await air.http_get(URL)).json()", "json.loads(result)", {"n": 4}),
        (GET + "def count(body):\n    return body.json()['n']\ncount(r)", "json.loads(body)", 4),
        ("a, b = await air.gather(air.search('x'), air.http_get(URL))\nb.json()", "json.loads(b)", {"n": 4}),
        (WRAPPER + GET + "Page(r.text).text", "Write `r`", '{"n": 4}'),
        (REQUEST + "r.json()", 'json.loads(r["text"])', {"n": 4}),
        (REQUEST + "r.status_code", 'r["status"]', 200),
        (REQUEST + 'f"{r.text}!"', 'r["text"]', '{"n": 4}!'),
        (REQUEST + "f'{r.ok}'", 'r["ok"]', "True"),
        ("air.args['city'] = 'Bern'\nair.args.city", 'air.args["city"]', "Bern"),
        ("given = air.args\ngiven['max'] = 2\ngiven.max", 'given["max"]', 2),
        ("air.context.caller", 'air.context["caller"]', None),
        ("json.parse('[1]')", "json.loads", [1]),
        ("import json\njson.stringify([1])", "json.dumps", "[1]"),
        ("json.load('[1]')", "json.loads", [1]),
        ("json.dumsp(1)", "json.dumps", "1"),
        ("await json.loads('1')", "Remove `await`", 1),
        ("def tidy(text):\n    return text.strip()\n" + GET + "await tidy(r)", "Remove `await`", '{"n": 4}'),
        ("def one():\n    return 1\nlater = air.search('a')\nawait later\nawait one()", "Remove `await`", 1),
        ("class A:\n    def size(self):\n        return len('ab')\nawait A().size()", "Remove `await`", 2),
    ],
)
def test_a_habit_is_flagged_where_it_would_fail_and_one_click_mends_it(function, snippet, advice, result):
    code = function(snippet)
    [problem] = errors_in(code)
    assert advice in problem.message
    assert call(code).error.line == problem.line
    mended = apply_fix(code, problem.fix)
    assert (errors_in(mended), in_sandbox(mended)) == ([], repr(result))


@pytest.mark.parametrize(
    ("snippet", "advice"),
    [
        (GET + "r.status_code", "use `air.http_request`"),
        (POST + "r.raise_for_status()", "None on any failure"),
        (GET + "r.get('n')", "`json.loads` first"),
        (REQUEST + "r.raise_for_status()", '`["ok"]`'),
        ("(await air.search('a')).results", "a list of"),
        ("json.JSONEncoder", "json.dumps(value"),
        ("json.decoder", "json.loads(text)"),
    ],
)
def test_a_habit_with_no_one_rewrite_gets_advice(function, snippet, advice):
    code = function(snippet)
    [problem] = errors_in(code)
    assert advice in problem.message
    assert (problem.line, problem.fix) == (call(code).error.line, None)


@pytest.mark.parametrize(
    "snippet",
    [
        GET + "r.strip().upper(), air.args.get('a'), list(air.args.items()), air.history.copy()",
        GET + "r = json.loads(r)\nr.get('n')",
        GET + "if r:\n    r = json.loads(r)\nelse:\n    r = {}\nr.keys()",
        WRAPPER + GET + "r = Page(r)\nr.text",
        WRAPPER
        + GET
        + "def show(x):\n    return x if x == r else x.text\nshow(r), list(map(show, [Page(1)]))",
        GET + "def keys(x):\n    return x if x == r else x.keys()\nkeys(r), list(map(keys, [{}]))",
        "a, b = await air.gather(air.http_request('GET', URL), air.http_get(URL))\na.get('ok'), b.strip()",
        "a, *b = await air.gather(air.http_get(URL), air.http_get(URL))\nb.pop()",
        "air.time().year, air.get_config('a', {}).keys()",
        WRAPPER + "json = Page('a')\njson.text",
        "class File:\n    def read(self):\n        return '1'\njson.load(File())",
        "def get():\n    return air.http_get(URL)\nawait get()",
        "def same(call):\n    return call\nawait same(air.http_get(URL))",
        "def apply(f):\n    return f(URL)\nawait apply(air.http_get)",
        "async def a():\n    return 1\ndef b():\n    return a()\ndef c():\n    return b()\nawait c()",
        "def pick(name):\n    return getattr(air, name)(URL)\nawait pick('http_get')",
        "class A:\n    def search(self):\n        return 1\nawait air.search('a'), A().search()",
        "def later(f):\n    async def g():\n        return f()\n    return g\n@later\ndef h():\n    return 1\nawait h()",  # noqa: E501
    ],
)
def test_code_that_only_looks_like_one_is_accepted_and_runs(function, snippet):
    code = function(snippet)
    assert errors_in(code) == []
    assert call(code).error is None
