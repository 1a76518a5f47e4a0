"""What becomes of a function's values on their way to `air`."""

import json

import pytest

from functions_app.limits import MB
from functions_app.outbound.http import HttpResponse
from functions_app.runtime.effects import Effects
from tests.support.calling import call

IMPORTS = "import collections, dataclasses, datetime, decimal, functools, io, re, urllib.parse, uuid\n"
ORDER = "@dataclasses.dataclass\nclass Order:\n    id: int\n    extra: list\n"


@pytest.mark.parametrize(
    ("value", "reply"),
    [
        ("decimal.Decimal('1.10')", '["1.10"]'),
        ("datetime.timedelta(hours=25)", '["1 day, 1:00:00"]'),
        ("collections.deque([1, {2}])", "[[1, [2]]]"),
        ("collections.Counter('aab')", '[{"a": 2, "b": 1}]'),
        ("collections.namedtuple('Point', 'x y')(1, 2)", "[[1, 2]]"),
        ("Order(1, [datetime.date(2030, 1, 2)])", '[{"id": 1, "extra": ["2030-01-02"]}]'),
        ("uuid.UUID(int=1)", '["00000000-0000-0000-0000-000000000001"]'),
        ("urllib.parse.urldefrag('a#b')", '[["a", "b"]]'),
        ("io.StringIO('a,b')", '["a,b"]'),
        ("ValueError('bad')", '["bad"]'),
        ("type(ValueError('bad')), Order", """["<class 'ValueError'>", "<class 'Order'>"]"""),
        ("'é'.encode()", '["é"]'),
    ],
)
def test_a_value_that_json_lacks_arrives_as_data(value, reply):
    assert call(f"{IMPORTS}{ORDER}air.reply_to_llm([{value}])").reply == reply


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("lambda: 1", "A function"),
        ("{'a': [(len,)]}", "A function"),
        ("{'a'.upper}", "A function"),
        ("Order(1, [functools.partial(len)])", "A function"),
        ("collections.deque([air.uuid])", "A function"),
        ("functools.cache(lambda: 1)", "A function"),
        ("re.compile('a')", "A compiled pattern"),
        ("[air.http_get('http://127.0.0.1/')]", "A coroutine"),
    ],
)
def test_code_is_never_turned_into_text(value, words):
    error = call(f"{IMPORTS}{ORDER}air.reply_to_llm({value})").error
    assert error.message.startswith(f"TypeError: {words} cannot be handed to `air`.")
    assert error.line == 7


@pytest.mark.parametrize(
    ("name", "attribute"), [("Form", "_fields"), ("Pattern", "flags"), ("StringIO", "getvalue")]
)
def test_an_object_of_the_functions_own_class_arrives_as_its_text(name, attribute):
    own = f"class {name}:\n    {attribute} = ['a']\n    def __str__(self):\n        return 'own'\n"
    assert call(f"{own}air.reply_to_llm([{name}()])").reply == '["own"]'


@pytest.mark.parametrize("replacement", ["lambda m: 'N'", "str"])
def test_a_function_as_a_replacement_is_pointed_to_re(replacement):
    error = call(rf'air.replace(r"\d+", {replacement}, "room 12")').error
    assert error.message.startswith("TypeError") and "re.sub" in error.message


def test_a_function_may_have_its_own_names_for_the_builtins_that_packing_needs():
    body = "global type, hasattr, TypeError\ntype = hasattr = TypeError = None\nair.reply_to_llm([{1}, len])"
    assert call(body).error.message.startswith("TypeError: A function")


def post(arguments):
    """Gives the result of a call that posts, and the body of each request that left."""
    bodies = []

    async def request(sent):
        bodies.append(sent.body)
        return HttpResponse(200, {}, "")

    body = f"import io\nawait air.http_post('http://127.0.0.1/', {arguments})"
    return call(body, effects=Effects(request=request)), bodies


def test_bytes_in_a_json_body_are_sent_as_their_text_or_refused():
    _result, [body] = post("json={'file': b'JVBERi0='}")
    assert json.loads(body) == {"file": "JVBERi0="}
    result, bodies = post(r"json={'file': b'\xff'}")
    assert result.error.message.startswith("TypeError: Binary data")
    assert bodies == []


def test_files_arrive_whole_and_as_large_as_a_response():
    contents = rf"[b'\xff' * {5 * MB}, 'y' * {4 * MB}, io.StringIO('1,2')]"
    _result, [body] = post(f"files=[('file', ('name', content)) for content in {contents}]")
    for content in (b"\xff" * 5 * MB, b"y" * 4 * MB, b"1,2"):
        assert b"\r\n\r\n" + content + b"\r\n--" in body


@pytest.mark.parametrize("files", [f"[('a', b'x' * {MB})] * 11", "[('a', b'')] * 60_000"])
def test_files_together_have_the_limit_of_one_value(files):
    result, bodies = post(f"files={files}")
    assert (result.error.code, bodies) == ("limit_exceeded", [])
