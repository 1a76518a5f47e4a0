"""The host's side of `air` is held to the surface, and its annotations validate the arguments."""

import asyncio
import re
import runpy

import pytest

from functions_app.airscript.surface import Air, AirStore
from functions_app.runtime import air
from functions_app.runtime.air_bridge import Bridge, Disagreement, Unchecked
from tests.support.calling import call, value_of


class Surface:
    @property
    def mood(self) -> str: ...

    def shout(self, text: str, *, times: int = 1) -> str: ...

    async def whisper(self, text: str | None) -> str: ...


MATCHING = {
    "mood": "@property\n    def mood(self) -> str: return 'calm'",
    "shout": "async def shout(self, text: str, times: int) -> str: return text * times",
    "whisper": "async def whisper(self, text: Unchecked) -> str: return f'({text})'",
}


def host(**changes):
    members = "\n    ".join((MATCHING | changes).values())
    scope = {"Unchecked": Unchecked}
    exec(f"class Host:\n    {members}", scope)
    return scope["Host"]


def test_each_method_is_validated_by_its_own_annotations():
    bridge, instance = Bridge(Surface, host()), host()()
    assert asyncio.run(bridge.answer(instance, "shout", "a", ["2"])) == "aa"
    assert asyncio.run(bridge.answer(instance, "whisper", ["5"])) == "(5)"
    with pytest.raises(TypeError, match=r"^`text` of air.shout must be text, not int\.$"):
        asyncio.run(bridge.answer(instance, "shout", ["5"], ["2"]))
    with pytest.raises(TypeError, match="no such method"):
        asyncio.run(bridge.answer(instance, "mood"))


EXACTLY = "must take exactly (self, text, times), with no defaults"


@pytest.mark.parametrize(
    ("name", "source", "fault"),
    [
        ("shout", "", "is missing"),
        ("sing", "async def sing(self) -> str: ...", "is not a member that the host serves"),
        ("shout", "async def shout(self, text: str) -> str: ...", EXACTLY),
        ("shout", "async def shout(self, words: str, times: int) -> str: ...", EXACTLY),
        ("shout", "async def shout(self, times: int, text: str) -> str: ...", EXACTLY),
        ("shout", "async def shout(self, text: str, times: int = 2) -> str: ...", EXACTLY),
        ("shout", "async def shout(self, text: str, **times: int) -> str: ...", EXACTLY),
        ("shout", "def shout(self, text: str, times: int) -> str: ...", "must be an `async def`"),
        ("whisper", "def whisper(self, text: Unchecked) -> str: ...", "must be an `async def`"),
        ("shout", "async def shout(self, text: str, times: str) -> str: ...", "must annotate `times` as"),
        ("whisper", "async def whisper(self, text: str | None) -> str: ...", "cannot validate"),
        ("whisper", "async def whisper(self, text) -> str: ...", "cannot validate"),
        ("shout", "async def shout(self, text: str, times: int) -> int: ...", "must return str"),
        ("mood", "async def mood(self) -> str: ...", "must be a property"),
        ("mood", "@property\n    def mood(self) -> int: ...", "must return str"),
    ],
)
def test_a_host_that_disagrees_with_the_surface_is_refused(name, source, fault):
    with pytest.raises(Disagreement, match=re.escape(f"Host does not match Surface:\n{name} {fault}")):
        Bridge(Surface, host(**{name: source}))


def test_a_member_that_only_the_surface_has_fails_the_import(monkeypatch):
    monkeypatch.setattr(Air, "shout", Surface.shout, raising=False)
    with pytest.raises(Disagreement, match=r"^HostAir does not match Air:\nshout is missing\.$"):
        runpy.run_path(air.__file__)


def test_a_part_is_held_to_its_description_too(monkeypatch):
    monkeypatch.setattr(AirStore, "shout", Surface.shout, raising=False)
    with pytest.raises(Disagreement, match=r"\nstore\.shout is missing\.$"):
        Bridge(Air, air.HostAir)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("air.get_config(None)", "`name` of air.get_config must be text, not None."),
        ("await air.search('a', 1.5)", "`limit` of air.search must be a whole number, not float."),
        ("air.time(days='1')", "`days` of air.time must be a number, not str."),
        ("await air.search([], 'x')", "`query` of air.search must be text, not list."),
    ],
)
def test_a_function_is_told_of_its_first_argument_of_the_wrong_type(statement, message):
    assert call(statement).error.message == f"TypeError: {message}"


def test_a_number_may_be_whole_or_not():
    assert value_of("air.time('2030-01-01', days=1, minutes=0.5)") == "2030-01-02T00:00:30+00:00"
