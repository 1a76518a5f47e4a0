"""Tool definitions, in any provider's shape, as drafts with starter code."""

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
from functions_app.formats.convert.tool_parameters import SCHEMA_KEYS, SCHEMA_PARTS, is_empty, take_parameters
from functions_app.formats.providers.common_form import in_common_form
from functions_app.formats.schema.references import with_plain_references
from functions_app.formats.schema.structure import Schema, fits_types, shorten, types_of, without
from functions_app.formats.yaml.source import shown

_NAMED_WRAPPERS = ["tools", "functions", "definition"]
_WRAPPERS = [*_NAMED_WRAPPERS, "function", "result", "custom", "toolSpec", "toolConfig"]
_WRAPPERS += ["functionDeclarations", "function_declarations"]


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
        keys = ["name", "description", "strict", *SCHEMA_KEYS, *SCHEMA_PARTS]
        beside = {key: value[key] for key in keys if key in value}
        empty = [key for key in SCHEMA_KEYS if key in beside and is_empty(function.get(key))]
        if isinstance(beside.get("required"), list) and isinstance(function.get("required"), list):
            function = {**function, "required": function["required"] + beside["required"]}
        return [beside | without(function, *empty)]
    if "name" in value and value.keys() & SCHEMA_KEYS:
        return []
    keys = _NAMED_WRAPPERS if "name" in value else _WRAPPERS
    return [value[key] for key in keys if isinstance(value.get(key), dict | list)]


def _why_no_tool(value: dict[str, Any]) -> str:
    if as_text(value.get("type")) not in ("", "function", "object", "custom"):
        return f"{shown(value['type'])} is a tool that the provider runs itself."
    return 'This is no tool definition: it has no "name".'


def _draft(given: dict[str, Any], name: str) -> Draft:
    notes: list[str] = []
    parameters = take_parameters(tool := dict(given), notes)
    if isinstance(parameters.get("strict"), bool):
        tool.setdefault("strict", parameters.pop("strict"))
        notes.append('Moved "strict" out of "parameters".')
    if not (description := as_text(tool.get("description"))):
        titles = (
            parameters.get("description"),
            tool.get("title"),
            as_dict(tool.get("annotations")).get("title"),
        )
        description = next(filter(None, map(as_text, titles)), sentence_from(name))
        notes.append(f"Wrote the description {shown(description)}, as there was none. Improve it.")
    if unused := [shorten(each) for each in without(tool, "type", "name", "description", "strict")]:
        notes.append(f"Left out what a function has no use for: {', '.join(unused)}.")
    return Draft(description, parameters, _starter_code(parameters), tool.get("strict") is True, notes)


def _starter_code(parameters: Schema) -> str:
    flat, names = in_common_form(with_plain_references(parameters)), Names()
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
    if default is None or not fits_types(default, types_of(schema)):
        return f"air.args.get({literal(name)})"
    return f"air.args.get({literal(name)}, {literal(default)})"
