"""Tool definitions, in any provider's shape, as drafts with starter code."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from functions_app.formats.convert.drafts import (
    Candidate,
    Draft,
    Unconvertible,
    Unreadable,
    as_dict,
    as_list,
    as_text,
    refused,
)
from functions_app.formats.convert.names import Names, local_name, sentence_from
from functions_app.formats.convert.python_text import literal, run_function
from functions_app.formats.convert.schemas import mend_schema
from functions_app.formats.convert.type_names import fits, read_type
from functions_app.formats.mending import mend
from functions_app.formats.references import DEFINITIONS, with_plain_references
from functions_app.formats.schema import IN_PLACE, REFERENCES, Schema, shorten, types_of
from functions_app.formats.text import size_problem
from functions_app.formats.yaml_source import shown

_SCHEMA_KEYS = ["parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema"]
_SCHEMA_KEYS += ["args_schema", "schema", "arguments", "args", "params"]
_NAMED_WRAPPERS = ["tools", "functions", "definition"]
_WRAPPERS = [*_NAMED_WRAPPERS, "function", "result", "custom", "toolSpec", "toolConfig"]
_WRAPPERS += ["functionDeclarations", "function_declarations"]
_ROOT_KEYWORDS = {"type", "properties", "required", "additionalProperties", "patternProperties", "$schema"}


def tool_candidates(value: Any, place: str, *, wrapped: bool = False) -> Iterator[Candidate]:
    if isinstance(value, Unreadable):
        yield refused(place, value)
    elif isinstance(value, list):
        for number, each in enumerate(value, 1):
            yield from tool_candidates(each, f"{place}, item {number}".removeprefix(", "), wrapped=True)
    elif inner := _wrapped_in(as_dict(value)):
        for each in inner:
            yield from tool_candidates(each, place, wrapped=True)
    elif name := as_text(as_dict(value).get("name")):
        yield Candidate(shorten(name, 200), name, partial(_draft, value, name))
    elif value is not None and (place or wrapped):
        yield refused(place or "the definition", Unconvertible(_why_no_tool(as_dict(value))))


def _wrapped_in(value: dict[str, Any]) -> list[Any]:
    if isinstance(function := value.get("function"), dict):
        # In the Chat Completions shape, people often put these beside "function" instead of inside it.
        beside = {key: value[key] for key in ("name", "description", "parameters", "strict") if key in value}
        return [beside | function]
    if "name" in value and value.keys() & _SCHEMA_KEYS:
        return []
    keys = _NAMED_WRAPPERS if "name" in value else _WRAPPERS
    return [value[key] for key in keys if isinstance(value.get(key), dict | list)]


def _why_no_tool(value: dict[str, Any]) -> str:
    if as_text(value.get("type")) not in ("", "function", "object", "custom"):
        return f"{shown(value['type'])} is a tool that the provider runs itself."
    return 'This is no tool definition: it has no "name".'


def _draft(tool: dict[str, Any], name: str) -> Draft:
    notes: list[str] = []
    keys = [key for key in _SCHEMA_KEYS if key in tool]
    key = next((key for key in keys if tool[key]), keys[0] if keys else None)
    given = tool[key] if key else _schema_of_other_kind(tool, notes)
    if too_big := size_problem(len(json.dumps(given, ensure_ascii=False)), file=name):
        raise Unconvertible(f"It would not pass the check: {too_big.message}")
    parameters = _object_root(mend_schema(_as_schema(given, notes), notes), notes)
    if not (description := as_text(tool.get("description"))):
        titles = (
            parameters.get("description"),
            tool.get("title"),
            as_dict(tool.get("annotations")).get("title"),
        )
        description = next(filter(None, map(as_text, titles)), sentence_from(name))
        notes.append(f"Wrote the description {shown(description)}, as there was none. Improve it.")
    used = {"type", "name", "description", "strict", key, *(() if key else ("properties", "required"))}
    if unused := [shorten(each) for each in tool if each not in used]:
        notes.append(f"Left out what a function has no use for: {', '.join(unused)}.")
    return Draft(description, parameters, _starter_code(parameters), tool.get("strict") is True, notes)


def _schema_of_other_kind(tool: dict[str, Any], notes: list[str]) -> Schema:
    if "properties" in tool:
        notes.append('Moved "properties" into "parameters".')
        return {"type": "object", **{key: tool[key] for key in ("properties", "required") if key in tool}}
    kind = as_text(tool.get("type"))
    if kind == "custom":
        return {"type": "string", "description": "The text that the tool takes."}
    if kind not in ("", "function"):
        raise Unconvertible(f"{shown(kind)} is a tool of the provider's own, whose arguments are not listed.")
    return {}


def _as_schema(given: Any, notes: list[str]) -> Schema:
    if isinstance(given, str) and given.strip():
        try:
            given = json.loads(given)
        except ValueError:
            raise Unconvertible("Its parameters are text that is not JSON.") from None
        notes.append("Read the parameters from the JSON text that held them.")
    if not given or given is True:
        return {"type": "object", "properties": {}}
    if isinstance(given, list) and all(as_text(as_dict(each).get("name")) for each in given):
        return {"type": "object", "properties": given}
    if not isinstance(given, dict):
        raise Unconvertible("Its parameters are neither a schema nor a list of named arguments.")
    if given.keys() == {"json"} and as_dict(given["json"]).keys() >= {"type", "properties"}:
        return as_dict(given["json"])
    if _is_bare_properties(given):
        notes.append('Moved the arguments into "properties".')
        return {"type": "object", "properties": given}
    if "properties" not in given and (stray := _stray_arguments(given)):
        notes.append('Moved the arguments into "properties".')
        return {**{key: each for key, each in given.items() if key not in stray}, "properties": stray}
    return given


def _is_bare_properties(given: Schema) -> bool:
    """Whether the arguments stand where the schema should, as in {"city": {"type": "string"}}."""
    if given.keys() & {"properties", "additionalProperties", *IN_PLACE, *REFERENCES, *DEFINITIONS}:
        return False
    arguments = [each for key, each in given.items() if not (key == "required" and isinstance(each, list))]
    is_schema = isinstance(given.get("type"), str | list)
    return not is_schema and any(isinstance(each, dict) or read_type(each) for each in arguments)


def _object_root(root: Schema, notes: list[str]) -> Schema:
    types = types_of(root)
    if types and "object" not in types and "properties" not in root:
        notes.append('The parameters were not an object, so they became the one argument "input".')
        shared = {key: root.pop(key) for key in DEFINITIONS if key in root}
        return {"type": "object", "properties": {"input": root}, "required": ["input"], **shared}
    if root.get("type") != "object":
        notes.append('Gave the parameters the type "object".')
    return {"type": "object"} | root | {"type": "object"}


def _stray_arguments(root: Schema) -> Schema:
    known = {
        *_ROOT_KEYWORDS,
        *IN_PLACE,
        *DEFINITIONS,
        "propertyNames",
        "unevaluatedProperties",
        "default",
        "items",
    }
    return {key: each for key, each in root.items() if key not in known and "type" in as_dict(each)}


def _starter_code(parameters: Schema) -> str:
    flat, names = mend(with_plain_references(parameters)), Names()
    reads = [
        f"{names.claim(local_name(name))} = {_read(name, schema, name in as_list(flat.get('required')))}"
        for name, schema in flat["properties"].items()
    ]
    reply = [
        "# Do the work here, and reply with what the model should know.",
        'air.reply_to_llm("This function has not been written yet.")',
    ]
    return run_function(reads, reply)


def _read(name: str, schema: Schema, is_required: bool) -> str:
    if is_required:
        return f"air.args[{literal(name)}]"
    default = schema.get("default")
    if default is None or not fits(default, types_of(schema)):
        return f"air.args.get({literal(name)})"
    return f"air.args.get({literal(name)}, {literal(default)})"
