"""Every export, held to the types of its provider's own SDK. Gemini's SDK is not among the clients."""

import json
from copy import deepcopy

from functions_app.formats.function.definition import Definition
from functions_app.formats.providers.tool_lists import FORMATS, export_tools
from tests.support.outside_clients import run_client
from tests.support.paths import ROOT
from tests.support.receptionist import install_receptionist
from tests.support.tool_schemas import AWKWARD, REAL_TOOLS, TEXT, closed, corpus_definitions, define

TYPED = [format for format in FORMATS if format != "gemini"]
IN_VAPI = ("function", "parameters", "properties", "a")
IN_ELEVENLABS = ("tool_config", "api_schema", "request_body_schema", "properties", "a")


def receptionists_tools(served, calcom, twilio):
    phone = install_receptionist(served, calcom, twilio)
    for format in TYPED:
        tools = phone.tools("", format=format, steps="all")["tools"]
        assert len(tools) > 6
        yield from ((format, tool) for tool in tools)


def other_tools():
    definitions = [define(closed(a=schema) | {"$defs": defined}) for schema, defined in AWKWARD]
    definitions.append(Definition("f", "F.", annotations={"title": "F", "readOnlyHint": True}))
    if REAL_TOOLS.exists():
        definitions += corpus_definitions()
    for format in TYPED:
        for definition in definitions:
            yield from ((format, tool) for tool in export_tools([definition], format))


def spoiled(format, /, *path, **fields):
    """Gives a tool with these fields added to the part at `path`."""
    (tool,) = deepcopy(export_tools([define(closed(a=TEXT))], format))
    part = tool
    for key in path:
        part = part[key]
    part.update(fields)
    return format, tool


def test_every_export_fits_its_sdk_which_refuses_a_spoiled_one(served, calcom, twilio):
    good = [*receptionists_tools(served, calcom, twilio), *other_tools()]
    bad = [
        *(spoiled(format, unknown=1) for format in TYPED),
        spoiled("openai-realtime", strict=False),
        spoiled("retell", "parameters", description="A."),
        spoiled("elevenlabs", *IN_ELEVENLABS, pattern="a"),
        spoiled("vapi", *IN_VAPI, minimum=1),
        spoiled("vapi", *IN_VAPI, format="uri"),
        spoiled("vapi", *IN_VAPI, type=["string", "null"]),
        spoiled("vapi", *IN_VAPI, enum=[1]),
    ]
    # One run for both, since the SDKs are slow to import.
    script = ROOT / "tests" / "clients" / "check_tool_types.py"
    faults = json.loads(run_client(script, input=json.dumps(good + bad)))
    assert [fault for fault in faults[: len(good)] if fault] == []
    assert [bool(fault) for fault in faults[len(good) :]] == [True] * len(bad)
