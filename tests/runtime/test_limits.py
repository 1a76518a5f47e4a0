import asyncio

import pytest

from functions_app.runtime.effects import Effects
from tests.support.calling import call, tool, until
from tests.support.sandboxes import FINE, WAITING, HeldRequests


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("while True: pass", "0.5 s"),
        ("x = 'a' * 10**10", "16 MB of memory"),
        ("air.reply_to_llm(['a' * 10**6] * 30)", "limit for one"),
        ("air.reply_to_llm([[]] * 10**5)", "50,000 lists and dicts"),
        ("air.reply_to_llm('é' * 140_000)", "256 KB of reply"),
        ("while True: print('flood')", "256 KB of printed text"),
        ("while True: air.send_interim_message_to_user()", "200 messages"),
        ("await air.send_message_to_user('<div>' * 40_000)", "HTML tags"),
        ("while True: await air.http_get('no address')", "50 requests"),
        ("await air.gather(*[air.http_get('no address') for _ in range(51)])", "50 requests"),
        ("while True: await air.send_email('a@example.com', 's', 'b')", "10 mails"),
        ("while True: await air.search('x')", "50 searches"),
        ("while True: air.get_config(air.uuid())", "200 empty variables"),
        ("air.replace('a', 'b' * 10**5, 'a' * 10**5)", "10 MB of results"),
        ("air.find_all('(' * 200 + '.*' + ')' * 200, 'a' * 10**5)", "limit for one"),
    ],
)
def test_a_breach_fails_the_call_even_when_caught_and_the_next_call_works(statement, named, set_limits):
    set_limits(memory_bytes=16 * 1024 * 1024, **({"compute_seconds": 0.5} if named == "0.5 s" else {}))
    error = call(f"try:\n    {statement}\nexcept BaseException:\n    pass", effects=Effects(mail=None)).error
    assert error.code == "limit_exceeded"
    assert named in error.message
    assert call(FINE).reply == "fine"


def test_a_reply_may_fill_its_limit():
    assert len(call("air.reply_to_llm('a' * 256 * 1024)").reply) == 256 * 1024


def test_replies_keep_their_order_whether_or_not_the_sandbox_holds_them_back():
    body = "for reply in ['a', {'b': 1}, None, 'c' * 2000, 'd']:\n    air.reply_to_llm(reply)"
    assert call(body).reply.split("\n") == ["a", '{"b": 1}', "null", "c" * 2000, "d"]


@pytest.mark.parametrize("reply", ["'😀'", "''", "[]", "b'\\xff'"])
def test_short_replies_end_the_call_as_soon_as_they_pass_the_limit(reply, set_limits):
    set_limits(reply_bytes=100)
    result = call(f"for _ in range(200):\n    air.reply_to_llm({reply})\nprint('went on')")
    assert "100 bytes of reply" in result.error.message
    assert result.trace == []


@pytest.mark.parametrize("held", ["5", "[5]", "[['{']]", "[''] * 10_000"])
def test_a_function_that_takes_the_name_of_the_held_replies_is_told_so(held):
    error = call(tool("pass", top=f"_host_held = {held}")).error
    assert (error.code, "_host_" in error.message) == ("script_error", True)


def test_endless_recursion_fails_on_its_line():
    error = call(tool("deeper()", top="def deeper():\n    return deeper()")).error
    assert (error.code, error.line) == ("limit_exceeded", 4)
    assert call(FINE).ok


def test_files_are_out_of_reach_even_without_the_checker():
    assert "PermissionError" in call(f"open({__file__!r}).read()").error.message


def test_one_service_gets_half_of_the_calls_under_way(set_limits):
    set_limits(calls_under_way=4)

    async def scenario():
        held = HeldRequests()
        tasks = [held.start(WAITING, tenant) for tenant in "aaabbc"]
        await until(lambda: held.count == 4)
        held.released.set()
        return [*await asyncio.gather(*tasks), await held.start(FINE, "a")]

    results = asyncio.run(scenario())
    assert [result.ok for result in results] == [True, True, False, True, True, False, True]
    assert "This service has 2 calls" in results[2].error.message
    assert "The server has 4 calls" in results[5].error.message
