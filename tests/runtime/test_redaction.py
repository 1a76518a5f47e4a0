import gc
import json
from dataclasses import asdict
from secrets import token_hex

import pytest

from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import LONGEST_ERROR
from functions_app.runtime.trace import FIELD_LENGTH
from tests.support.api_agent import eventually
from tests.support.calling import call, entries, tool

SECRET = "qzxjv<wkq&made up/9731"
MARK = "[redacted api_key]"


def leak(body, arguments=None, effects=None, **variables):
    function = tool(f"key = air.get_config('api_key')\n{body}", text={})
    result = call(function, arguments, effects=effects, variables={"api_key": SECRET, **variables})
    everything = json.dumps(asdict(result))
    assert "qzxjv" not in everything
    return result, everything


@pytest.mark.parametrize(
    "body",
    [
        "air.reply_to_llm(key)",
        "air.reply_to_llm({key: [key]})",
        "air.reply_to_llm(air.url_quote(key))",
        "air.reply_to_llm(air.base64_encode('user:' + key))",
        "print(*key, sep='')",
        "print('x' * 8190 + key)",
        "raise ValueError(key)",
        "air.time(key)",
        "air.find_all('(' + key, '')",
        "air.send_interim_message_to_user(key)",
        "await air.send_message_to_user(air.escape_html(key))",
        "await air.send_message_to_user(key[:2] + '<b></b>' + air.escape_html(key[2:]))",
        "await air.search(key)",
        "await air.http_get(key)",
    ],
)
def test_a_secret_is_in_no_output(body):
    assert MARK in leak(body)[1]


@pytest.mark.parametrize(
    "body",
    [
        f"raise ValueError('x' * {LONGEST_ERROR - 20} + key + 'x' * 9000)",
        f"await air.search('x' * {FIELD_LENGTH - 8} + key + 'x' * 9000)",
        "print('x' * (256 * 1024 - 8) + key)",
    ],
)
def test_cutting_a_long_text_leaves_no_half_of_a_secret(body):
    _, everything = leak(body)
    assert "xxxx" in everything


def test_a_secret_in_the_arguments_is_redacted():
    assert leak("pass", {"text": SECRET})[0].arguments == {"text": MARK}


def test_the_server_gets_the_secret_and_its_echo_is_redacted(web_server):
    server = web_server()
    server.route("*", lambda request: request.headers["x-key"])
    body = (
        f"air.reply_to_llm(await air.http_post('{server.url}', [key], {{'X-Key': key}}, params={{'k': key}}))"
    )
    result, _ = leak(body)
    assert (server.requests[0].query, server.requests[0].json()) == ({"k": SECRET}, [SECRET])
    assert result.reply == entries(result, "request")[0]["response_body"] == MARK


def test_mail_and_live_messages_are_redacted_before_they_leave(mail_server):
    delivered = []
    body = "await air.send_email('a@example.com', key, key)\nair.send_interim_message_to_user(key)"
    leak(body, effects=Effects(deliver=delivered.append))
    mail = mail_server.messages[0]
    assert [mail["Subject"], mail.get_content().strip(), delivered[0].html] == [MARK] * 3


def texts_in_memory():
    """Yields every text that the objects made during this test hold, also within plain tuples and dicts."""
    gc.collect()
    seen = set()
    found = gc.get_objects()
    while found:
        for each in gc.get_referents(found.pop()):
            if isinstance(each, str):
                yield each
            elif isinstance(each, bytes):
                yield each.decode("latin-1")
            elif isinstance(each, tuple | dict) and not gc.is_tracked(each) and id(each) not in seen:
                seen.add(id(each))
                found.append(each)


@pytest.mark.parametrize("use", ["air.find_all(key, key)", "await air.http_get(url, params={'key': key})"])
def test_no_cache_keeps_a_secret_after_its_call(web_server, use):
    server = web_server()
    start, end = "qzxjv", token_hex(8)
    body = f"key = air.get_config('api_key')\nurl = {server.url!r}\n{use}\nair.reply_to_llm(key)"
    assert call(body, variables={"api_key": start + end}).reply == MARK
    server.requests.clear()
    eventually(lambda: not any(start in text and end in text for text in texts_in_memory()))
