"""What the checker says about replies and about members that `air` lacks."""

import pytest

from functions_app.airscript.checker import check_code
from tests.support.fixes import apply_fix


def check(body, top=""):
    return check_code(f"async def run(air):\n    {body}\n{top}", file="f.py", declared=None)


HELPER = "def tell(air):\n    air.reply_to_llm('x')\n"


@pytest.mark.parametrize("body", ["pass", "return\n    air.reply_to_llm('x')", "return\n    tell(air)"])
def test_a_reply_that_no_path_reaches_does_not_count(body):
    assert [(each.code, each.line) for each in check(body, HELPER)] == [("no_reply", 1)]


@pytest.mark.parametrize(
    "body",
    [
        "return tell(air)",
        "{'a': tell}['a'](air)",
        "if air.args:\n        return\n    else:\n        tell(air)",
        "air.reply_to_llm('x')\n    return 'x'",
    ],
)
def test_a_reply_on_some_path_counts(body):
    assert check(body, HELPER) == []


@pytest.mark.parametrize("result", ["'Not found.'", "{'a': 1}", "json.dumps(air.args)"])
def test_a_result_that_is_returned_instead_of_replied_is_mended(result):
    code = f"async def run(air):\n    if air.args:\n        return {result}\n    air.reply_to_llm('x')\n"
    [problem] = check_code(code, file="f.py", declared=None)
    assert (problem.severity, problem.line) == ("warning", 3)
    assert f"return air.reply_to_llm({result})" in apply_fix(code, problem.fix)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("ht", "Did you mean `http_get` or `http_post` or `http_request`?"),
        ("notify_user", "Did you mean `send_interim_message_to_user` or `send_message_to_user`?"),
        ("log", "Use `print`, which writes to the run's log."),
        ("zzz", "Type `air.` in the editor to see what it has."),
    ],
)
def test_an_unknown_member_gets_short_advice(name, advice):
    [problem] = check(f"air.reply_to_llm(air.{name})")
    assert problem.message == f"`air` has no `{name}`. {advice}"
