"""Holds tool lists to the types of each provider's own SDK.

Reads [[format, tool], ...] as JSON, and prints a fault or null for each. It sends nothing.
"""

import json
import sys
from typing import Any, Literal, get_args, get_origin

from anthropic.types import ToolParam
from elevenlabs.types import ToolRequestModel
from mcp.types import Tool
from openai.types.chat import ChatCompletionFunctionToolParam
from openai.types.realtime import RealtimeFunctionToolParam
from openai.types.responses import FunctionToolParam
from pydantic import BaseModel, TypeAdapter
from retell.types.llm_create_params import GeneralToolCustomTool
from vapi.tools.types.create_tools_request import CreateToolsRequest_Function

TYPES = {
    "openai": FunctionToolParam,
    "openai-chat": ChatCompletionFunctionToolParam,
    "openai-realtime": RealtimeFunctionToolParam,
    "anthropic": ToolParam,
    "mcp": Tool,
    "vapi": CreateToolsRequest_Function,
    "retell": GeneralToolCustomTool,
    "elevenlabs": ToolRequestModel,
}
ADAPTERS = {format: TypeAdapter(each) for format, each in TYPES.items()}


def check_choices(value):
    """Closes the enums of Vapi's and ElevenLabs' SDKs, each of which is a union of its choices with Any."""
    if isinstance(value, BaseModel):
        for name in value.model_fields_set:
            inner = getattr(value, name)
            members = get_args(type(value).model_fields[name].annotation)
            choices = [choice for each in members if get_origin(each) is Literal for choice in get_args(each)]
            if choices and Any in members and inner not in choices:
                raise ValueError(f"{name} is {inner!r}, and not one of {choices}")
            check_choices(inner)
    elif isinstance(value, dict):
        check_choices(list(value.values()))
    elif isinstance(value, list):
        for inner in value:
            check_choices(inner)


def fault_in(format, tool):
    try:
        check_choices(ADAPTERS[format].validate_python(tool, strict=True, extra="forbid", by_name=False))
    except ValueError as error:
        return f"{format}: {error}"
    return None


print(json.dumps([fault_in(format, tool) for format, tool in json.load(sys.stdin)]))
