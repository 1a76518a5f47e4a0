"""Small libraries, and functions that import them."""

from dataclasses import replace

from functions_app.formats.function.pair import Pair
from tests.support.cast import make_pair


def library(word="hello", name="crm", *, defines="word"):
    """A library whose one function gives this word."""
    return Pair(f"lib.{name}", f"def {defines}(air):\n    return {word!r}\n")


def reading_library(variable, name="crm"):
    return Pair(f"lib.{name}", f"def word(air):\n    return air.get_config({variable!r})\n")


def relaying_library(name, source):
    """A library that hands on the word of another."""
    return Pair(f"lib.{name}", f"import lib.{source}\n\ndef word(air):\n    return lib.{source}.word(air)\n")


def importer(name="greet", source="crm", *, uses="word", expects=None):
    """A function that replies with a library's word. With `expects`, it has a test of that reply."""
    pair = make_pair(name, f"air.reply_to_llm({uses}(air))")
    tests = f"- name: replies\n  expect: {{reply: {expects}}}\n" if expects else ""
    return replace(pair, code=f"from lib.{source} import {uses}\n\n{pair.code}", tests=tests)
