"""What the checker says of `air.require_approval` and `air.fail`."""

import re
from textwrap import indent

import pytest

from functions_app.airscript.checker import check_code, check_library
from tests.support.calling import call

SHORT = {
    "ASK": "air.require_approval('Pay?')",
    "POST": "air.http_post('https://a.test')",
    "GET": "air.http_get('https://a.test')",
}
HELPERS = """
import asyncio
async def pay(air):
    await POST
async def confirm(air):
    await ASK
async def confirm_large(air):
    if air.args:
        await ASK
async def refund(air):
    await confirm(air)
    await pay(air)
async def api(air, method):
    return await air.http_request(method, 'https://a.test')
def give_up(air):
    air.fail('Down.')
"""


def spelled_out(code):
    return re.sub(r"(?<!')\b(ASK|POST|GET)\b", lambda found: SHORT[found[1]], code)


def problems_of(body, **options):
    """Each problem's severity, code and line, where the body starts on line 2."""
    code = spelled_out(
        f"async def run(air):\n    air.reply_to_llm('Done'); x = air.args\n{indent(body, '    ')}\n{HELPERS}"
    )
    problems = check_code(code, file="f.py", declared=None, **options)
    return [(problem.severity, problem.code, problem.line - 2) for problem in problems]


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("await POST\nawait ASK", 2),
        ("await air.send_email('a@b.test', 's', 'b')\nif x:\n    await ASK", 3),
        ("await air.http_request(method='delete', url='https://a.test')\nawait ASK", 2),
        ("await air.require_approval(await POST)", 1),
        ("if x:\n    await POST\nelse:\n    await pay(air)\nawait ASK", 5),
        ("if x:\n    await POST\nelse:\n    air.fail('No.')\nawait ASK", 5),
        ("await pay(air)\nawait confirm(air)", 2),
        ("await api(air, 'PUT')\nawait ASK", 2),
        ("await refund(air)\nawait refund(air)", 2),
        ("while True:\n    if await POST:\n        break\nawait ASK", 4),
        ("await air.gather(ASK, POST)", 1),
        ("await asyncio.gather(GET, pay(air))\nawait ASK", 2),
        ("later = ASK\nawait POST\nawait later", 1),
        ("try:\n    await POST\nfinally:\n    await ASK", 4),
    ],
)
def test_asking_after_a_certain_effect_is_an_error(body, line):
    assert problems_of(body) == [("error", "late_approval", line)]


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("if x:\n    await POST\nawait ASK", 3),
        ("x and await POST\nawait ASK", 2),
        ("for each in x:\n    await ASK\n    await POST", 2),
        ("for each in x:\n    if each:\n        await POST\n        continue\n    await ASK", 5),
        ("for each in x:\n    await POST\nawait ASK", 3),
        ("print([await refund(air) for each in x])", 1),
        ("await air.gather(*[refund(air) for each in x])", 1),
        ("calls = []\nfor each in x:\n    calls.append(POST)\nawait air.gather(*calls)\nawait ASK", 5),
        ("await POST\nawait confirm_large(air)", 2),
        ("await api(air, 'GET')\nawait api(air, 'POST')\nawait ASK", 3),
        ("await air.http_request('PUT' if x else 'GET', 'https://a.test')\nawait ASK", 2),
        ("try:\n    json.loads(await POST)\nexcept ValueError:\n    await ASK", 4),
    ],
)
def test_asking_after_a_possible_effect_is_a_warning(body, line):
    assert problems_of(body) == [("warning", "late_approval", line)]


@pytest.mark.parametrize(
    "body",
    [
        "await GET\nawait ASK\nawait ASK\nawait POST",
        "if x:\n    await POST\nelse:\n    await ASK",
        "await (POST if x else ASK)",
        "match x:\n    case 1:\n        await POST\n    case _:\n        await ASK",
        "if x:\n    await POST\n    return\nawait ASK",
        "if x:\n    await POST\n    air.fail('No.')\nawait ASK",
        "if x:\n    await POST\n    give_up(air)\nawait ASK",
        "for each in x:\n    await ASK\n    await POST\n    break",
        "for each in x:\n    await ASK\nfor each in x:\n    await POST",
        "await api(air, 'GET')\nawait ASK\nawait api(air, 'POST')",
        "await air.http_request(x['method'], 'https://a.test')\nawait ASK",
        "later = POST\nawait ASK\nawait later",
        "await air.gather(GET, refund(air))",
        "async def again():\n    await again()\nawait again()\nawait ASK",
        "await air.store.set('a', 1)\nawait ASK\nawait air.store.increment('n')",
    ],
)
def test_asking_first_or_on_another_path_is_fine(body):
    assert problems_of(body) == []


@pytest.mark.parametrize("use", ["increment('n')", "set('k', 1, if_absent=True)"])
def test_the_store_is_warned_of_where_a_second_run_would_go_another_way(use):
    body = f"print(await air.store.{use})\nawait confirm_large(air)"
    assert problems_of(body) == [("warning", "store_before_approval", 1)]


def test_libraries_are_followed_and_checked():
    libraries = {"shop": spelled_out("async def buy(air):\n    await POST\n")}
    body = "from lib import shop\nawait shop.buy(air)\nawait ASK"
    assert problems_of(body, libraries=libraries) == [("error", "late_approval", 3)]
    [problem] = check_library("shop", libraries["shop"] + spelled_out("    await ASK\n"))
    assert (problem.code, problem.line) == ("late_approval", 3) and "line 2" in problem.message


def test_nested_loops_and_long_chains_of_helpers_are_checked_or_left_alone():
    loops = "".join(f"{'    ' * depth}for each in x:\n" for depth in range(18))
    assert problems_of(f"{loops}{'    ' * 18}await refund(air)") == [("warning", "late_approval", 19)]
    chain = "".join(f"async def f{n}():\n    await f{n + 1}()\n    await f{n + 1}()\n" for n in range(500))
    assert problems_of(f"{chain}async def f500():\n    pass\nawait ASK") == []


def test_failing_is_a_reply_and_ends_its_block():
    code = "async def run(air):\n    air.fail('Closed today.')\n    return 'never reached'\n"
    assert check_code(code, file="f.py", declared=None) == []


@pytest.mark.parametrize("clause", ["except Exception", "finally"])
def test_a_try_around_failing_is_warned_of_since_the_rest_never_runs(clause):
    body = f"try:\n    air.fail('Down.')\n{clause}:\n    print('tidied')"
    assert problems_of(body) == [("warning", "fail_in_try", 2)]
    result = call(body)
    assert (result.reply, result.trace) == ("Down.", [])


def test_failing_beside_other_work_in_a_try_is_fine():
    body = "try:\n    if json.loads(x):\n        air.fail('No.')\nexcept ValueError:\n    air.fail('Bad.')"
    assert problems_of(body) == []
