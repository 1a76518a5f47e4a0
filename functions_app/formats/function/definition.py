"""The `.function` file: a function's name, description and parameters, in OpenAI's Responses shape."""

import json
import re
from dataclasses import dataclass, field
from difflib import get_close_matches

from functions_app.formats.function.annotations import check_annotations, usable_annotations
from functions_app.formats.schema.checks import check_parameters
from functions_app.formats.schema.json_source import JsonSource
from functions_app.formats.schema.structure import shorten
from functions_app.formats.text import clean_text
from functions_app.json_types import JsonObject
from functions_app.problems import Problem, has_errors

_KEYS = ("type", "name", "description", "parameters", "strict", "annotations")
_OTHER_PROVIDERS_PARAMETERS = ("input_schema", "inputSchema")


def _no_parameters() -> JsonObject:
    return {"type": "object", "properties": {}}


@dataclass(frozen=True)
class Definition:
    """What a model is told about a function."""

    name: str
    description: str
    parameters: JsonObject = field(default_factory=_no_parameters)
    strict: bool = False
    # MCP's hints on how the function behaves, such as readOnlyHint.
    annotations: JsonObject = field(default_factory=dict)

    @property
    def argument_names(self) -> list[str] | None:
        """The names of all its arguments, or None if the schema allows more than `properties` lists."""
        open_ended = self.parameters.keys() & {"$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties"}
        if open_ended or self.parameters.get("additionalProperties"):
            return None
        return list(self.parameters.get("properties", ()))


def name_problem(name: str) -> str | None:
    """Says why a function cannot have this name, or gives None if it can."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name):
        return None
    return (
        "A function's name has 1 to 64 characters: letters from A to Z, digits, _ and -. "
        "It starts with a letter or _, as in stock_level."
    )


def read_definition(text: str, *, name: str) -> tuple[Definition | None, list[Problem]]:
    """Reads and checks NAME.function. The definition is None if any of the problems is an error."""
    source = JsonSource(clean_text(text), file=f"{name}.function")
    if source.parsed and _check_shape(source):
        _check_fields(source, name)
    problems = sorted(source.problems, key=lambda problem: (problem.line, problem.column))
    if has_errors(problems):
        return None, problems
    strict = bool(source.value.get("strict"))
    parameters = source.value.get("parameters") or _no_parameters()
    if strict:
        parameters.setdefault("additionalProperties", False)
    annotations = usable_annotations(source.value.get("annotations"))
    return Definition(name, source.value["description"], parameters, strict, annotations), problems


def with_name(text: str, name: str) -> str:
    """Changes the `name` in a .function file's text, and no other character.

    Text that is not JSON, or has no `name`, comes back as it is: the check will say so.
    """
    source = JsonSource(text, file="")
    span = source.spans.get(("name",))
    if not source.parsed or span is None:
        return text
    return text[: span.start] + json.dumps(name, ensure_ascii=False) + text[span.end :]


def _check_shape(source: JsonSource) -> bool:
    if not isinstance(source.value, dict):
        source.report((), "bad_definition", 'This file must hold one object: {"name": …, "description": …}.')
        return False
    inner = source.value.get("function")
    if "name" not in source.value and isinstance(inner, dict):
        message = 'This is the Chat Completions shape. Move what is inside "function" up one level.'
        fix = source.replacement((), {"type": "function", **inner}, "Move it up")
        source.report(("function",), "bad_definition", message, fix)
        return False
    return True


def _check_fields(source: JsonSource, name: str) -> None:
    fields = source.value
    _check_name(source, name)
    if fields.get("type", "function") != "function":
        fix = source.replacement(("type",), "function", 'Change to "function"')
        source.report(("type",), "bad_definition", '"type" must be "function".', fix)
    description = fields.get("description")
    if not isinstance(description, str) or not description.strip():
        message = 'Write a "description": it tells the model when to call this function.'
        source.report(("description",), "no_description", message)
    if not isinstance(fields.get("strict"), bool | None):
        source.report(("strict",), "bad_definition", '"strict" must be true or false, without quotes.')
    if fields.get("parameters") not in (None, {}):
        check_parameters(source, fields["parameters"], strict=fields.get("strict") is True)
    check_annotations(source)
    unknown = [key for key in fields if key not in _KEYS]
    for key in unknown[:20]:
        _report_unknown(source, key)


def _check_name(source: JsonSource, name: str) -> None:
    if "name" not in source.value:
        source.report((), "name_mismatch", f'"name" is missing. Add "name": "{name}".')
    elif source.value["name"] != name:
        fix = source.replacement(("name",), name, f'Change to "{name}"')
        source.report(("name",), "name_mismatch", f'"name" must be "{name}", like the file\'s name.', fix)
    elif message := name_problem(name):
        source.report(("name",), "bad_name", message)


def _report_unknown(source: JsonSource, key: str) -> None:
    if key in _OTHER_PROVIDERS_PARAMETERS:
        advice = 'Did you mean "parameters"?'
    elif near := get_close_matches(key[:100], _KEYS, n=1):
        advice = f'Did you mean "{near[0]}"?'
    else:
        advice = f"The keys are {', '.join(_KEYS)}."
    source.report((key,), "unknown_key", f'"{shorten(key)}" is ignored. {advice}', severity="warning")
