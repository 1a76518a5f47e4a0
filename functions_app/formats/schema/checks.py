"""The checks of a definition's `parameters`."""

import json
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match

from functions_app.formats.schema.json_source import JsonPath, JsonSource
from functions_app.formats.schema.structure import (
    IN_PLACE,
    REFERENCES,
    BadPattern,
    Schema,
    Targets,
    children,
    compile_pattern,
    shorten,
    subschemas,
    types_of,
)

MOST_SCHEMAS = 2000
_ROOT = ("parameters",)
_META = Draft202012Validator(Draft202012Validator.META_SCHEMA)
_Parts = list[tuple[JsonPath, Schema]]


def check_parameters(source: JsonSource, parameters: Any, *, strict: bool) -> None:
    if not isinstance(parameters, dict) or parameters.get("type") != "object":
        message = '"parameters" must describe an object: {"type": "object", "properties": {…}}.'
        place = (*_ROOT, "type")
        is_misspelt = isinstance(parameters, dict) and parameters.keys() >= {"type", "properties"}
        fix = source.replacement(place, "object", 'Change to "object"') if is_misspelt else None
        source.report(place, "bad_schema", message, fix)
        return
    parts = list(subschemas(parameters, _ROOT))
    if not (_is_affordable(source, parts) and _is_valid(source, parameters)):
        return
    _check_references(source, parts, Targets(parameters))
    for path, schema in parts:
        _check_patterns(source, path, schema)
        if len(path) == 1 or not _is_refinement(path):
            _check_required(source, path, schema)
        if strict:
            _check_strict(source, path, schema)
    _check_descriptions(source, parameters)


def _is_affordable(source: JsonSource, parts: _Parts) -> bool:
    """Refuses what the meta-schema is slow on: very many parts, and lists of names that it cannot sort."""
    if sum(1 for _, schema in parts for _ in children(schema)) > MOST_SCHEMAS:
        source.report(_ROOT, "too_big", f'"parameters" has more than {MOST_SCHEMAS} parts. Make it smaller.')
        return False
    unsortable = [
        (*path, keyword)
        for path, schema in parts
        for keyword in ("type", "required", "dependentRequired", "dependencies")
        if _lists_other_than_text(schema.get(keyword))
    ]
    for path in unsortable:
        source.report(path, "bad_schema", f'Write every name in "{path[-1]}" in quotes, "null" too.')
    return not unsortable


def _lists_other_than_text(value: Any) -> bool:
    lists = value.values() if isinstance(value, dict) else [value]
    return any(not isinstance(item, str) for each in lists if isinstance(each, list) for item in each)


def _is_valid(source: JsonSource, parameters: Schema) -> bool:
    try:
        errors = [best_match([error]) or error for error in _META.iter_errors(parameters)]
    except RecursionError:
        source.report(_ROOT, "too_deep", '"parameters" is nested too deeply. Make it flatter.')
        return False
    for path, error in {tuple(error.absolute_path): error for error in errors}.items():
        source.report(_ROOT + path, "bad_schema", _explain(path, error))
    return not errors


def _explain(path: JsonPath, error: ValidationError) -> str:
    keyword = next((part for part in reversed(path) if isinstance(part, str)), "parameters")
    value = shorten(json.dumps(error.instance, ensure_ascii=False))
    if error.validator == "type" and error.validator_value == ["object", "boolean"]:
        return f'"{keyword}" must be a schema such as {{"type": "string"}}, not {value}.'
    if keyword == "type" and error.validator != "uniqueItems":
        return f"{value} is not a type. Use string, number, integer, boolean, array, object or null."
    if keyword == "required" and error.validator == "type":
        return '"required" must be a list of names next to "properties", such as "required": ["city"].'
    return f'"{keyword}" is not valid JSON Schema: {shorten(error.message, 160)}.'


def _check_references(source: JsonSource, parts: _Parts, targets: Targets) -> None:
    same_value: dict[int, list[int]] = {}
    for path, schema in parts:
        same_value[id(schema)] = [id(child) for step, child in children(schema) if step[0] in IN_PLACE]
        for keyword in filter(schema.__contains__, REFERENCES):
            if (target := targets.find(schema[keyword])) is None:
                source.report((*path, keyword), "bad_ref", _explain_reference(schema[keyword]))
            else:
                same_value[id(schema)].append(id(target))
    try:
        TopologicalSorter(same_value).prepare()
    except CycleError as error:
        cycle = set(error.args[1])
        path = next(path for path, each in parts if id(each) in cycle and each.keys() & REFERENCES)
        source.report((*path, "$ref"), "bad_ref", "This $ref leads back to itself without end. Remove it.")


def _explain_reference(reference: str) -> str:
    fault = "names no schema in this file" if reference.startswith("#") else "points outside this file"
    return f'"{shorten(reference)}" {fault}. Put the schema under "$defs" and write "#/$defs/NAME".'


def _check_patterns(source: JsonSource, path: JsonPath, schema: Schema) -> None:
    patterns = {(*path, "patternProperties", each): each for each in schema.get("patternProperties", ())}
    if "pattern" in schema:
        patterns[(*path, "pattern")] = schema["pattern"]
    for place, pattern in patterns.items():
        try:
            compile_pattern(pattern)
        except BadPattern as error:
            advice = "Patterns are RE2, which has no lookahead, lookbehind or backreferences."
            source.report(
                place, "bad_pattern", f"This pattern cannot be used ({shorten(str(error))}). {advice}"
            )


def _is_refinement(path: JsonPath) -> bool:
    """A branch such as `anyOf: [{required: [a]}]` names the properties of the schema around it."""
    return path[-2] in IN_PLACE or (path[-1] in IN_PLACE and path[-2] != "properties")


def _check_required(source: JsonSource, path: JsonPath, schema: Schema) -> None:
    if schema.keys() & {*IN_PLACE, *REFERENCES, "patternProperties"}:
        return  # The property may be described there.
    properties = schema.get("properties", {})
    missing = [
        (index, name) for index, name in enumerate(schema.get("required", ())) if name not in properties
    ]
    for index, name in missing[:20]:
        place = (*path, "required", index)
        near = get_close_matches(name[:100], properties, n=1)
        fix = source.replacement(place, near[0], f'Change to "{near[0]}"') if near else None
        message = (
            f'"{shorten(name)}" is required, but "properties" does not list it. Add it there or remove it.'
        )
        source.report(place, "unknown_required", message, fix)


def _check_strict(source: JsonSource, path: JsonPath, schema: Schema) -> None:
    types = types_of(schema)
    if "array" in types and "items" not in schema:
        message = 'With "strict": true, an array needs "items", such as "items": {"type": "string"}.'
        source.report(path, "strict", message, source.replacement(("strict",), False, "Turn strict off"))
    if "object" not in types and "properties" not in schema:
        return
    if schema.get("additionalProperties") is not False:
        fix = source.replacement(path, {**schema, "additionalProperties": False}, "Close the object")
        message = 'With "strict": true, every object needs "additionalProperties": false.'
        source.report((*path, "additionalProperties"), "strict", message, fix)
    _check_all_required(source, path, schema)


def _check_all_required(source: JsonSource, path: JsonPath, schema: Schema) -> None:
    properties, required = schema.get("properties", {}), set(schema.get("required", ()))
    optional = {name: _nullable(each) for name, each in properties.items() if name not in required}
    if not optional:
        return
    mended = {**schema, "properties": properties | optional, "required": list(properties)}
    fix = source.replacement(path, mended, "Require every property, allowing null for the optional ones")
    for name in optional:
        message = f'With "strict": true, "{name}" must be in "required". Allow null to keep it optional.'
        source.report((*path, "properties", name), "strict", message, fix)


def _nullable(schema: Schema | bool) -> Schema:
    if isinstance(schema, bool) or "type" not in schema or "const" in schema:
        return {"anyOf": [schema, {"type": "null"}]}
    mended = {**schema, "type": list(dict.fromkeys([*types_of(schema), "null"]))}
    if None not in schema.get("enum", [None]):
        mended["enum"] = [*schema["enum"], None]
    return mended


def _check_descriptions(source: JsonSource, parameters: Schema) -> None:
    for name, schema in parameters.get("properties", {}).items():
        if isinstance(schema, dict) and "$ref" not in schema and not schema.get("description", "").strip():
            message = f'"{name}" has no description. Add one, so that the model knows what to put there.'
            source.report((*_ROOT, "properties", name), "undescribed", message, severity="warning")
