"""What becomes of a function's values on their way to `air`."""

import pytest

from functions_app.airscript.sandbox import driver
from functions_app.airscript.surface import MEMBERS
from functions_app.limits import MB
from functions_app.runtime.air import HostAir
from tests.support.calling import call

IMPORTS = "import collections, dataclasses, datetime, decimal, functools, io, math, re, urllib.parse, uuid\n"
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
        ("b'a'", "[\"b'a'\"]"),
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
        ("[Order]", "A class or a module"),
        ("math", "A class or a module"),
        ("[air.http_get('http://127.0.0.1/')]", "A coroutine"),
    ],
)
def test_code_is_never_turned_into_text(value, words):
    error = call(f"{IMPORTS}{ORDER}air.reply_to_llm({value})").error
    assert error.message.startswith(f"TypeError: {words} cannot be handed to `air`.")
    assert error.line == 7


def test_an_object_of_the_functions_own_class_arrives_as_its_text():
    form = "class Form:\n    _fields = ['a']\n    def __str__(self):\n        return 'form'\n"
    assert call(f"{form}air.reply_to_llm([Form()])").reply == '["form"]'


def test_a_function_as_a_replacement_is_pointed_to_re():
    error = call(r'air.replace(r"\d+", lambda m: "N", "room 12")').error
    assert error.message.startswith("TypeError") and "re.sub" in error.message


def test_a_function_may_have_its_own_names_for_the_builtins_that_packing_needs():
    body = "global type, hasattr, TypeError\ntype = hasattr = TypeError = None\nair.reply_to_llm([{1}, len])"
    assert call(body).error.message.startswith("TypeError: A function")


class TestFiles:
    @pytest.fixture
    def received(self, monkeypatch):
        """Has `value` of air.save_variable cross as files do, and gives what the host gets."""
        received = []

        async def save_variable(_air, name, value):
            received.append(value)

        assert "value" in MEMBERS["save_variable"].signature.parameters
        monkeypatch.setattr(driver, "FILE_PARAMETERS", ("value",))
        monkeypatch.setattr(HostAir, "save_variable", save_variable)
        return received

    def test_they_arrive_whole_at_any_depth(self, received):
        assert call(r"air.save_variable('a', {'f': ('a.pdf', b'\xff\x00', {'é': 'x'}), 'n': [1, None]})").ok
        assert received == [{"f": ["a.pdf", b"\xff\x00", {"é": "x"}], "n": [1, None]}]

    def test_each_may_be_as_large_as_a_response(self, received):
        assert call(f"air.save_variable('a', [b'x' * {5 * MB}, 'y' * {4 * MB}])").ok
        assert received == [[b"x" * 5 * MB, "y" * 4 * MB]]

    @pytest.mark.parametrize("value", [f"[b'x' * {MB}] * 11", "[b''] * 60_000"])
    def test_together_they_have_the_limit_of_one_value(self, received, value):
        assert call(f"air.save_variable('a', {value})").error.code == "limit_exceeded"
        assert received == []
