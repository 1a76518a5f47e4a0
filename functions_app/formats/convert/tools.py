"""Tool definitions, in any provider's shape, as drafts with starter code."""

from collections.abc import Iterator
from functools import partial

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
from functions_app.formats.function.annotations import usable_annotations
from functions_app.formats.providers.common_form import in_common_form
from functions_app.formats.schema.references import with_plain_references
from functions_app.formats.schema.structure import Schema, fits_types, shorten, types_of, without
from functions_app.formats.yaml.source import shown
from functions_app.json_types import Json, JsonObject

# Keys under which a file may hold its definitions, even in an object that has a name.
_NAMED_WRAPPERS = ["tools", "functions", "definition"]
# The same, in an object that has none.
_WRAPPERS = [*_NAMED_WRAPPERS, "function", "result", "custom", "toolSpec", "toolConfig"]
_WRAPPERS += ["functionDeclarations", "function_declarations"]


def tool_candidates(value: Json, place: str, *, wrapped: bool = False) -> Iterator[Candidate]:
    """Yields a candidate for each definition in `value`, however it is wrapped.

    `place` says where the value stands, and is empty for the only value of a file.
    """
    fields = as_dict(value)
    if isinstance(value, Unreadable):
        yield refused(place, value)
    elif isinstance(value, list):
        for number, item in enumerate(value, 1):
            item_place = f"{place}, item {number}".removeprefix(", ")
            yield from tool_candidates(item, item_place, wrapped=True)
    elif contents := _wrapped_in(fields):
        for inner in contents:
            yield from tool_candidates(inner, place, wrapped=True)
    elif name := as_text(fields.get("name")):
        yield Candidate(shorten(name, 200), name, partial(_draft, fields, name))
    elif value is not None and (place or wrapped):
        yield refused(place or "the definition", Unconvertible(_why_no_tool(fields)))


def _wrapped_in(value: JsonObject) -> list[Json]:
    """Lists what a wrapper holds. The list is empty for an object that is no wrapper."""
    if isinstance(value.get("function"), dict):
        return [_from_chat_shape(value)]
    if "name" not in value:
        keys = _WRAPPERS
    elif value.keys() & SCHEMA_KEYS:
        return []
    else:
        keys = _NAMED_WRAPPERS
    return [value[key] for key in keys if isinstance(value.get(key), dict | list)]


def _from_chat_shape(wrapper: JsonObject) -> JsonObject:
    """Gives the definition under "function", with what people often put beside that instead of in it."""
    function = wrapper["function"]
    keys = ["name", "description", "strict", *SCHEMA_KEYS, *SCHEMA_PARTS]
    beside = {key: wrapper[key] for key in keys if key in wrapper}
    empty = [key for key in SCHEMA_KEYS if key in beside and is_empty(function.get(key))]
    definition = beside | without(function, *empty)
    if isinstance(beside.get("required"), list) and isinstance(function.get("required"), list):
        definition["required"] = function["required"] + beside["required"]
    return definition


def _why_no_tool(value: JsonObject) -> str:
    if as_text(value.get("type")) not in ("", "function", "object", "custom"):
        return f"{shown(value['type'])} is a tool that the provider runs itself."
    return 'This is no tool definition: it has no "name".'


def _draft(given: JsonObject, name: str) -> Draft:
    notes: list[str] = []
    tool = dict(given)
    parameters = take_parameters(tool, notes)
    if isinstance(parameters.get("strict"), bool):
        tool.setdefault("strict", parameters.pop("strict"))
        notes.append('Moved "strict" out of "parameters".')
    description = as_text(tool.get("description"))
    if not description:
        description = _stand_in_description(tool, parameters, name)
        notes.append(f"Wrote the description {shown(description)}, as there was none. Improve it.")
    annotations = usable_annotations(tool.get("annotations"))
    unused = list(without(tool, "type", "name", "description", "strict", "annotations"))
    unused += [f"annotations.{key}" for key in as_dict(tool.get("annotations")) if key not in annotations]
    if unused:
        keys = ", ".join(shorten(key) for key in unused)
        notes.append(f"Left out what a function has no use for: {keys}.")
    strict = tool.get("strict") is True
    return Draft(description, parameters, _starter_code(parameters), strict, notes, annotations)


def _stand_in_description(tool: JsonObject, parameters: Schema, name: str) -> str:
    annotations = as_dict(tool.get("annotations"))
    return (
        as_text(parameters.get("description"))
        or as_text(tool.get("title"))
        or as_text(annotations.get("title"))
        or sentence_from(name)
    )


def _starter_code(parameters: Schema) -> str:
    """Writes code that reads each argument into a variable, and leaves the work to its author."""
    flat = in_common_form(with_plain_references(parameters))
    required = as_list(flat.get("required"))
    variables = Names()
    reads = []
    for name, schema in flat["properties"].items():
        variable = variables.claim(local_name(name))
        reads.append(f"{variable} = {_read(name, schema, is_required=name in required)}")
    reply = [
        "# Do the work here, and reply with what the model should know.",
        'air.reply_to_llm("This function has not been written yet.")',
    ]
    return run_function(reads, reply)


def _read(name: str, schema: Schema, *, is_required: bool) -> str:
    """Writes the expression that gives an argument's value."""
    if is_required:
        return f"air.args[{literal(name)}]"
    default = schema.get("default")
    if default is None or not fits_types(default, types_of(schema)):
        return f"air.args.get({literal(name)})"
    return f"air.args.get({literal(name)}, {literal(default)})"
