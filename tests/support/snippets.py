"""Runs one snippet in CPython and in the sandbox. Its last line is an expression: the result.

In snippets/*.txt each line is a snippet, and a line that starts with `| ` continues the one above.
"""

import asyncio
import json
import re
from datetime import datetime
from textwrap import indent
from urllib.parse import quote
from zoneinfo import ZoneInfo

from functions_app.airscript.checker import check_code
from functions_app.formats.function.pair import Pair
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import run_call
from functions_app.runtime.script import script_tool
from functions_app.runtime.values import CallInput
from tests.support.paths import ROOT

SNIPPETS = ROOT / "tests" / "airscript" / "snippets"
DEFINITION = '{"name": "snippet", "description": "One snippet."}'


def read_snippets(name):
    text = (SNIPPETS / f"{name}.txt").read_text(encoding="utf-8")
    return [each.replace("\n| ", "\n") for each in re.split(r"\n(?!\| )", text) if each and each[0] != "#"]


def as_function(snippet):
    *steps, result = snippet.split("\n")
    if "global " in snippet:
        return "\n".join([*steps, f"async def run(air):\n    air.reply_to_llm(repr(({result})))\n"])
    body = "\n".join([*steps, f"air.reply_to_llm(repr(({result})))"])
    return f"async def run(air):\n{indent(body, '    ')}\n"


def errors_in(code):
    return [each for each in check_code(code, file="snippet.py", declared=None) if each.severity == "error"]


def call(code):
    return asyncio.run(run_call(script_tool(Pair("snippet", code, DEFINITION)), CallInput({}), Effects()))


def in_sandbox(code):
    result = call(code)
    return result.reply if result.ok else f"failed: {result.error.message}"


class PlainAir:
    def reply_to_llm(self, message):
        self.reply = message

    def url_quote(self, text):
        return quote(text, safe="")

    def time(self, value, time_zone="UTC"):
        return datetime.fromisoformat(value).astimezone(ZoneInfo(time_zone))

    async def gather(self, *awaitables):
        return await asyncio.gather(*awaitables)


def in_cpython(code):
    """Only ever given code that these tests wrote."""
    names, air = {"json": json, "__name__": "__main__"}, PlainAir()
    exec(compile(code, "snippet.py", "exec"), names)
    asyncio.run(names["run"](air))
    return air.reply
