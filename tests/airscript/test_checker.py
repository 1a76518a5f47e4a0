from textwrap import indent

import pytest

from functions_app.airscript.checker import check_code
from tests.support.fixes import apply_fix


def in_run(body):
    return f"async def run(air):\n{indent(body, '    ')}\n    air.reply_to_llm('done')\n"


def check(code, declared=None):
    return check_code(code, file="f.py", declared=declared)


@pytest.mark.parametrize(
    "body",
    [
        "import json\njson.dumps(1)",
        "await air.gather(*[air.http_get(u) for u in ['a', 'b']])",
        "calls = []\nfor u in 'ab':\n    calls.append(air.search(u))\nawait air.gather(*calls)",
        "calls = {u: air.search(u) for u in 'ab'}\nawait air.gather(*calls.values())",
        "a, b = air.search('a'), air.search('b')\nawait air.gather(a, b)",
        "later = air.search('a')\nprint(await later)",
        "def find(q):\n    return air.search(q)\nawait find('a')",
        "async def safe(call):\n    return await call\nawait safe(air.search('a'))",
        "await (air.search('a') if air.args else air.search('b'))",
        "def size(air):\n    return air.upper()\nsize('text')",
        "air.loop_back = True",
        "store = air.store\nawait air.gather(store.get('a', scope='caller'), store.increment('b', ttl=5))",
        "def cached(store):\n    return store.get('a')\nprint(await cached(air.store))",
        "def read(source):\n    return source.keys()\nread({} if air.args else air.store)",
        "store = {'a': 1}\nprint(store.get('a'), store['a'], await air.store.get('a', scope=air.args['s']))",
        "print([y for x in [1] if (y := x)], y)",
        "try:\n    pass\nexcept ValueError as error:\n    print(error)",
        "match air.args:\n    case {'a': [one, *more], **rest}:\n        print(one, more, rest)",
        "def a():\n    global n\n    n = 1\ndef b():\n    return n",
        "await air.http_get('u', **{'timeout': 1})",
        "await air.http_get(f\"https://a.test/{air.url_quote(air.args['a'])}\")",
        "await air.http_get(air.args['url'], params={'q': air.args['q']})",
        "print('Bearer ' + air.get_config('token'), '\\d')",
    ],
)
def test_valid_code_has_no_problems(body):
    assert check(in_run(body)) == []


@pytest.mark.parametrize(
    ("body", "code", "underlined"),
    [
        ("print('東京', nothing)", "undefined_name", "nothing"),
        ("print('東京', f'{nothing}')", "undefined_name", "nothing"),
        ("def a():\n    hidden = 1\nprint(hidden)", "undefined_name", "hidden"),
        ("open('a')", "forbidden", "open"),
        ("import os", "import", "import os"),
        ("x = globals()", "unsupported", "globals"),
        ("a = air\na.nope()", "unknown_member", "nope"),
        ("def helper(ctx):\n    ctx.nope()\nhelper(air)", "unknown_member", "nope"),
        (
            "class C:\n    def __init__(self, a):\n        self.a = a\n        self.a.nope()\nC(air)",
            "unknown_member",
            "nope",
        ),
        ("air.args = {}", "read_only", "air.args"),
        ("air.store = {}", "read_only", "air.store"),
        ("air.store['k'] = 1", "bad_call", "air.store"),
        ("store = air.store\nprint('k' in store)", "bad_call", "store"),
        ("await air.store('k')", "bad_call", "air.store"),
        ("await air.store.get['k']", "bad_call", "air.store.get"),
        ("await air.store.keys()", "unknown_member", "keys"),
        ("await air.store.set('k')", "bad_call", "air.store.set('k')"),
        ("await air.store.set('k', 1, 60)", "bad_call", "air.store.set('k', 1, 60)"),
        ("SCOPE = 'conversation'\nawait air.store.get('k', scope=SCOPE)", "bad_call", "SCOPE"),
        (
            "def seen(store):\n    if store.get('k'):\n        pass\nseen(air.store)",
            "missing_await",
            "store.get('k')",
        ),
        ("await air.http_get()", "bad_call", "air.http_get()"),
        ("air.get_config['a']", "bad_call", "air.get_config"),
        ("json.loads(air.http_get('u'))", "missing_await", "air.http_get('u')"),
        ("print([air.search(q) for q in 'ab'])", "missing_await", "air.search(q)"),
        ("def helper():\n    air.search('a')", "missing_await", "air.search('a')"),
        ("air.get_config('')", "bad_variable", "''"),
        ("air.get_config('a\\n')", "bad_variable", "'a\\n'"),
        ("air.get_config(air.args['a'])", "computed_variable", "air.args['a']"),
        (
            "url = 'u/'\nurl += air.args['a'].strip()\nawait air.http_get(url)",
            "unquoted_url",
            "air.args['a'].strip()",
        ),
        ("print('https://me:hunter2@a.test')", "credential", "'https://me:hunter2@a.test'"),
        ("print('é'); break", "syntax", "break"),
    ],
)
def test_a_fault_is_underlined_exactly(body, code, underlined):
    source = in_run(body)
    [problem] = check(source)
    line = source.split("\n")[problem.line - 1]
    assert (problem.code, line[problem.column - 1 : problem.end_column - 1]) == (code, underlined)


@pytest.mark.parametrize(
    ("body", "mended"),
    [
        ("air.search('é')", "await air.search('é')"),
        ("x = air.http_get('u')\nprint(x)", "x = await air.http_get('u')\nprint(x)"),
        ("air.http_get('u').strip()", "(await air.http_get('u')).strip()"),
        ("await air.http_get('u').strip()", "(await air.http_get('u')).strip()"),
        ("async def a():\n    pass\na()", "async def a():\n    pass\nawait a()"),
        ("await air.uuid()", "air.uuid()"),
        ("air.store.delete('k')", "await air.store.delete('k')"),
        ("await air.store.put('k', 1)", "await air.store.set('k', 1)"),
        ("await air.stor.get('k')", "await air.store.get('k')"),
        ("await air.store.get('k', scope='Callers')", "await air.store.get('k', scope='caller')"),
        ("await air.gather([air.search('a')])", "await air.gather(*[air.search('a')])"),
        ("air.reply_to_lm('é')", "air.reply_to_llm('é')"),
        ("await air.http_get('u', header={})", "await air.http_get('u', headers={})"),
        ("print(air.args())", "print(air.args)"),
        ("print(true)", "print(True)"),
        ("import os\nprint()", "print()"),
        ("if air:\n    import os", "if air:\n    pass"),
        (
            "c = air.args['c']\nawait air.http_get(f'é/{c}')",
            "c = air.args['c']\nawait air.http_get(f'é/{air.url_quote(c)}')",
        ),
    ],
)
def test_one_click_mends_the_code(body, mended):
    [problem] = check(in_run(body))
    assert apply_fix(in_run(body), problem.fix) == in_run(mended)
    assert check(in_run(mended)) == []


@pytest.mark.parametrize("head", ["def run(air)", "async def main(air)"])
def test_a_wrong_entry_point_is_mended(head):
    code = f"{head}:\n    air.reply_to_llm(1)\n"
    [problem] = check(code)
    assert apply_fix(code, problem.fix).startswith("async def run(air):")


def test_all_problems_come_at_once_in_order():
    problems = check("import os\nasync def run(air, extra):\n    air.nope(missing)\n")
    assert [each.code for each in problems] == [
        "import",
        "bad_run",
        "no_reply",
        "unknown_member",
        "undefined_name",
    ]
    assert "air.get_config" in problems[0].message


def test_arguments_are_compared_with_the_declared_ones():
    problems = check(in_run("args = air.args\nprint(args.get('citty'), args['n'])"), ["city", "n"])
    assert [(each.code, each.severity) for each in problems] == [
        ("unused_argument", "warning"),
        ("undeclared_argument", "warning"),
    ]


def test_handing_on_all_arguments_reads_each_of_them():
    assert check(in_run("await air.http_post('u', air.args)"), ["city"]) == []


def test_a_name_that_holds_the_arguments_only_for_a_while_is_not_taken_for_them():
    assert check(in_run("data = air.args\ndata = {'total': 1}\nprint(data['total'])"), ["city"]) == []


@pytest.mark.parametrize(
    "code",
    [
        "(" * 5000,
        "x = " + "-" * 50_000 + "1",
        "x = 1" + "+1" * 50_000,
        "a\0",
        "'\ud800'",
        "#" * 300_000,
        "",
        "x = " + "9" * 9000,
    ],
    ids=range(8),
)
def test_source_that_breaks_the_parser_is_a_problem(code):
    assert [each.severity for each in check(code)] == ["error"]
