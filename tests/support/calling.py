"""Calls made as every front door makes them, from the body of `run`."""

import asyncio
import json
from textwrap import dedent, indent

from functions_app.airscript.credentials import is_secret_name
from functions_app.formats.function.pair import Pair
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import run_call
from functions_app.runtime.script import script_tool
from functions_app.runtime.values import CallInput, VariableValue


def tool(body, *, top="", **properties):
    """The body starts on line 2."""
    code = f"async def run(air):\n{indent(dedent(body).strip(), '    ')}\n{top}\n"
    parameters = {"type": "object", "properties": properties}
    return script_tool(
        Pair("f", code, json.dumps({"name": "f", "description": "d", "parameters": parameters}))
    )


def as_variables(values):
    return {
        name: value if isinstance(value, VariableValue) else VariableValue(value, is_secret_name(name))
        for name, value in values.items()
    }


def call(function, arguments=None, *, effects=None, variables=None, **fields):
    function = tool(function) if isinstance(function, str) else function
    call_input = CallInput(arguments or {}, as_variables(variables or {}), **fields)
    return asyncio.run(run_call(function, call_input, effects or Effects()))


def value_of(expression, **options):
    result = call(f"air.reply_to_llm([{expression}])", **options)
    assert result.error is None
    return json.loads(result.reply)[0]


def entries(result, kind):
    return [entry for entry in result.trace if entry["kind"] == kind]


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)
