"""Checks that a definition's `parameters` are a usable JSON Schema, and reports each fault on its line."""

import json
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter

from jsonschema import ValidationError
from jsonschema.exceptions import best_match

from functions_app.formats.schema.json_source import JsonPath, JsonSource
from functions_app.formats.schema.meta import META
from functions_app.formats.schema.nullable import or_null
from functions_app.formats.schema.patterns import BadPattern, compile_pattern
from functions_app.formats.schema.structure import (
    IN_PLACE,
    REFERENCES,
    Schema,
    Targets,
    children,
    reference_keywords,
    shorten,
    subschemas,
    types_of,
    without,
)
from functions_app.formats.schema.validator import TooCostly, Validation
from functions_app.json_types import Json
from functions_app.problems import Fix

MOST_SCHEMAS = 2000
_ROOT = ("parameters",)
_Parts = list[tuple[JsonPath, Schema]]


def check_parameters(source: JsonSource, parameters: Json, *, strict: bool) -> None:
    """Adds the problems of `parameters` to `source`. With `strict`, the rules of strict mode apply too."""
    if not isinstance(parameters, dict) or parameters.get("type") != "object":
        _report_not_an_object(source, parameters)
        return
    parts = list(subschemas(parameters, _ROOT))
    if not _is_affordable(source, parts) or not _is_valid(source, parameters):
        return
    _check_references(source, parts, Targets(parameters))
    for path, schema in parts:
        _check_patterns(source, path, schema)
        if path == _ROOT or not _is_refinement(path):
            _check_required(source, path, schema)
        if strict:
            _check_strict(source, path, schema)
    _check_nullable(source, parts, parameters)
    _check_descriptions(source, parameters)


def _report_not_an_object(source: JsonSource, parameters: Json) -> None:
    place = (*_ROOT, "type")
    fix = None
    # Beside "properties", another type is only a slip.
    if isinstance(parameters, dict) and "type" in parameters and "properties" in parameters:
        fix = source.replacement(place, "object", 'Change to "object"')
    message = '"parameters" must describe an object: {"type": "object", "properties": {…}}.'
    source.report(place, "bad_schema", message, fix)


def _is_affordable(source: JsonSource, parts: _Parts) -> bool:
    """Refuses what the meta-schema is slow on: very many parts, and lists of names that it cannot sort."""
    count = sum(len(list(children(schema))) for _, schema in parts)
    if count > MOST_SCHEMAS:
        source.report(_ROOT, "too_big", f'"parameters" has more than {MOST_SCHEMAS} parts. Make it smaller.')
        return False
    is_sortable = True
    for path, schema in parts:
        for keyword in ("type", "required", "dependentRequired", "dependencies"):
            if _lists_other_than_text(schema.get(keyword)):
                message = f'Write every name in "{keyword}" in quotes, "null" too.'
                source.report((*path, keyword), "bad_schema", message)
                is_sortable = False
    return is_sortable


def _lists_other_than_text(value: Json) -> bool:
    """Says whether a list, or any list in a map, holds something that is no text."""
    candidates = value.values() if isinstance(value, dict) else [value]
    for names in candidates:
        if isinstance(names, list) and not all(isinstance(name, str) for name in names):
            return True
    return False


def _is_valid(source: JsonSource, parameters: Schema) -> bool:
    try:
        errors = [best_match([error]) or error for error in META.iter_errors(parameters)]
    except RecursionError:
        source.report(_ROOT, "too_deep", '"parameters" is nested too deeply. Make it flatter.')
        return False
    last_error_at = {tuple(error.absolute_path): error for error in errors}
    for path, error in last_error_at.items():
        source.report(_ROOT + path, "bad_schema", _explain(path, error))
    return not errors


def _explain(path: JsonPath, error: ValidationError) -> str:
    keys = [step for step in (*_ROOT, *path) if isinstance(step, str)]
    keyword = keys[-1]
    value = shorten(json.dumps(error.instance, ensure_ascii=False))
    if error.validator == "type" and error.validator_value == ["object", "boolean"]:
        return f'"{keyword}" must be a schema such as {{"type": "string"}}, not {value}.'
    if keyword == "type" and error.validator != "uniqueItems":
        return f"{value} is not a type. Use string, number, integer, boolean, array, object or null."
    if keyword == "required" and error.validator == "type":
        return '"required" must be a list of names next to "properties", such as "required": ["city"].'
    return f'"{keyword}" is not valid JSON Schema: {shorten(error.message, 160)}.'


def _check_references(source: JsonSource, parts: _Parts, targets: Targets) -> None:
    # For each schema, those that describe the same value, by `id`. Validation would never leave a cycle.
    same_value: dict[int, list[int]] = {}
    for path, schema in parts:
        same_value[id(schema)] = [id(child) for step, child in children(schema) if step[0] in IN_PLACE]
        for keyword in reference_keywords(schema):
            target = targets.find(schema[keyword])
            if target is None:
                source.report((*path, keyword), "bad_ref", _explain_reference(schema[keyword]))
            else:
                same_value[id(schema)].append(id(target))
    try:
        TopologicalSorter(same_value).prepare()
    except CycleError as error:
        cycle = set(error.args[1])
        referring = [path for path, schema in parts if id(schema) in cycle and reference_keywords(schema)]
        message = "This $ref leads back to itself without end. Remove it."
        source.report((*referring[0], "$ref"), "bad_ref", message)


def _explain_reference(reference: str) -> str:
    if reference.startswith("#"):
        fault = "names no schema in this file"
    else:
        fault = "points outside this file"
    return f'"{shorten(reference)}" {fault}. Put the schema under "$defs" and write "#/$defs/NAME".'


def _check_patterns(source: JsonSource, path: JsonPath, schema: Schema) -> None:
    patterns: dict[JsonPath, str] = {}
    for pattern in schema.get("patternProperties", ()):
        patterns[(*path, "patternProperties", pattern)] = pattern
    if "pattern" in schema:
        patterns[(*path, "pattern")] = schema["pattern"]
    for place, pattern in patterns.items():
        try:
            compile_pattern(pattern)
        except BadPattern as error:
            message = f"This pattern cannot be used ({shorten(str(error))}). {error.advice}"
            fix = None
            if place == (*path, "pattern"):
                fix = _pattern_fix(source, path, schema)
            source.report(place, "bad_pattern", message, fix)


def _pattern_fix(source: JsonSource, path: JsonPath, schema: Schema) -> Fix:
    """Offers what works for any pattern: the model is still told of it."""
    description = f"{schema.get('description', '')} Must match the pattern {schema['pattern']}".lstrip()
    described = {**without(schema, "pattern"), "description": description}
    return source.replacement(path, described, "Describe, don't enforce")


def _check_nullable(source: JsonSource, parts: _Parts, parameters: Schema) -> None:
    """Warns where OpenAPI 3.0's `nullable` promises a null that the schema refuses."""
    marked = [(path, schema) for path, schema in parts[1:] if schema.get("nullable") is True]
    if not marked:
        return
    validation = Validation(parameters)
    for path, schema in marked:
        if _takes_null(validation, path):
            continue
        fix = source.replacement(path, or_null(schema), "Allow null")
        message = (
            '"nullable" is not JSON Schema and is ignored, so the function never gets null here. '
            'Allow null in "type", as in ["string", "null"].'
        )
        source.report((*path, "nullable"), "nullable", message, fix, severity="warning")


def _takes_null(validation: Validation, path: JsonPath) -> bool:
    schema: Json = validation.root
    for step in path[len(_ROOT) :]:
        schema = schema[step]
    try:
        return validation.accepts(schema, None)
    except (TooCostly, RecursionError):
        return False


def _is_refinement(path: JsonPath) -> bool:
    """Says whether the schema at `path` is a branch, such as the one in `anyOf: [{required: [a]}]`.

    A branch names the properties of the schema around it.
    """
    holder, last = path[-2:]
    # Under "properties", a step such as "if" is an argument's name.
    return holder in IN_PLACE or (last in IN_PLACE and holder != "properties")


def _check_required(source: JsonSource, path: JsonPath, schema: Schema) -> None:
    if schema.keys() & {*IN_PLACE, *REFERENCES, "patternProperties"}:
        return  # The property may be described there.
    properties = schema.get("properties", {})
    required = schema.get("required", ())
    missing = [(index, name) for index, name in enumerate(required) if name not in properties]
    for index, name in missing[:20]:
        place = (*path, "required", index)
        fix = None
        near = get_close_matches(name[:100], properties, n=1)
        if near:
            fix = source.replacement(place, near[0], f'Change to "{near[0]}"')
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
    properties = schema.get("properties", {})
    required = set(schema.get("required", ()))
    optional = {name: or_null(argument) for name, argument in properties.items() if name not in required}
    if not optional:
        return
    mended = {**schema, "properties": properties | optional, "required": list(properties)}
    fix = source.replacement(path, mended, "Require every property, allowing null for the optional ones")
    for name in optional:
        message = f'With "strict": true, "{name}" must be in "required". Allow null to keep it optional.'
        source.report((*path, "properties", name), "strict", message, fix)


def _check_descriptions(source: JsonSource, parameters: Schema) -> None:
    for name, schema in parameters.get("properties", {}).items():
        if isinstance(schema, dict) and "$ref" not in schema and not schema.get("description", "").strip():
            message = f'"{name}" has no description. Add one, so that the model knows what to put there.'
            source.report((*_ROOT, "properties", name), "undescribed", message, severity="warning")
