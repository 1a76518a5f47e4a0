"""Whether a schema fits a provider's strict mode, and if not, why."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping

from functions_app.formats.providers.rules import StrictRules
from functions_app.formats.schema.json_source import JsonPath
from functions_app.formats.schema.references import (
    DEFINITIONS,
    is_recursive,
    map_children,
    with_inlined_references,
)
from functions_app.formats.schema.structure import (
    Schema,
    Targets,
    children,
    fits_types,
    keywords_along,
    shorten,
    subschemas,
    types_of,
    without,
)
from functions_app.json_types import Json


def strict_faults(root: Schema, rules: StrictRules) -> Iterator[str]:
    """Yields what keeps a schema out of strict mode. Each text completes "strict mode does not take …"."""
    for path, schema in subschemas(root):
        for fault in _faults(schema, rules):
            yield f"{fault} {_place(path)}"
    if not rules.allows_recursion and is_recursive(root):
        yield "a schema that refers to itself"
    yield from excesses(measure(root), rules.most_per_tool)


def strict_doubts(root: Schema, rules: StrictRules) -> Iterator[str]:
    """Yields each use of a keyword that strict mode may or may not take."""
    for path, schema in subschemas(root):
        for keyword in schema:
            if keyword in rules.unconfirmed:
                yield f'"{keyword}" {_place(path)}'


def with_split_enums(schema: Json) -> Json:
    """Rewrites each `enum` beside a list of types as an `anyOf` with a branch for each type."""
    if not isinstance(schema, dict):
        return schema
    schema = map_children(schema, with_split_enums)
    if "enum" not in schema or not isinstance(schema.get("type"), list):
        return schema
    notes = {key: schema[key] for key in ("title", "description", "default") if key in schema}
    branches: list[Schema] = []
    for name in schema["type"]:
        values = [value for value in schema["enum"] if fits_types(value, [name])]
        if values == [None]:
            branches.append({"type": "null"})
        elif values:
            branches.append({**without(schema, *notes), "type": name, "enum": values})
    if not branches:
        return schema
    if len(branches) == 1:
        return {**notes, **branches[0]}
    return {**notes, "anyOf": branches}


def excesses(counts: Counter[str], most: Mapping[str, int]) -> list[str]:
    """Names each limit that the counts pass, as in "more than 20 strict tools"."""
    return [f"more than {limit:,} {what}" for what, limit in most.items() if counts[what] > limit]


def measure(root: Schema) -> Counter[str]:
    """Counts, for one strict tool, everything that some provider limits."""
    counts = Counter({"strict tools": 1, "levels of nesting": _levels(root)})
    # A definition counts each time that it is used.
    for _, schema in subschemas(with_inlined_references(root)):
        properties = schema.get("properties", {})
        values = schema.get("enum", [])
        words = [*properties, *schema.get("$defs", ()), *values, schema.get("const", "")]
        counts["properties"] += len(properties)
        counts["enum values"] += len(values)
        counts["characters of names and values"] += sum(len(str(word)) for word in words)
        counts["optional arguments"] += len(properties.keys() - set(schema.get("required", ())))
        if len(schema.get("anyOf", ())) > 1 or len(types_of(schema)) > 1:
            counts["arguments with a union type"] += 1
    return counts


def _levels(root: Schema) -> int:
    """Counts how deep objects and arrays go, through references too. A recursive part counts once."""
    targets = Targets(root)
    levels_by_id: dict[int, int] = {}

    def levels_in(schema: Json) -> int:
        if not isinstance(schema, dict):
            return 0
        if id(schema) in levels_by_id:
            return levels_by_id[id(schema)]
        # This is what a reference back to the schema finds.
        levels_by_id[id(schema)] = 0
        inner = [child for step, child in children(schema) if step[0] not in DEFINITIONS]
        inner.append(targets.find(schema.get("$ref", "")))
        levels = max(map(levels_in, inner))
        if {"object", "array"} & set(types_of(schema)):
            levels += 1
        levels_by_id[id(schema)] = levels
        return levels

    try:
        return levels_in(root)
    except RecursionError:
        return sys.maxsize


def _faults(schema: Schema, rules: StrictRules) -> Iterator[str]:
    for keyword in schema:
        if keyword in rules.refused:
            yield f'"{keyword}"'
    if "format" in schema and schema["format"] not in rules.formats:
        yield f'the format "{shorten(schema["format"])}"'
    if rules.most_min_items is not None and schema.get("minItems", 0) > rules.most_min_items:
        yield f'"minItems" above {rules.most_min_items}'
    if not rules.allows_word_boundaries and _has_word_boundary(schema.get("pattern", "")):
        yield r'\b or \B in a "pattern"'
    if rules.long_enum:
        yield from _enum_faults(schema.get("enum", []), *rules.long_enum)
    is_typed = schema.keys() & {"type", "$ref", "anyOf", "allOf", "oneOf"}
    if not is_typed or _has_boolean_branch(schema):
        yield 'a value without a "type"'
    fixed_values = [*schema.get("enum", ()), schema.get("const")]
    if any(isinstance(value, dict | list) for value in fixed_values):
        yield "an object or a list as a fixed value"
    if "object" in types_of(schema) or "properties" in schema:
        yield from _object_faults(schema, rules)


def _has_word_boundary(pattern: str) -> bool:
    escaped = re.findall(r"\\(.)", pattern)
    return "b" in escaped or "B" in escaped


def _enum_faults(values: list[Json], many: int, most_characters: int) -> Iterator[str]:
    characters = sum(len(value) for value in values if isinstance(value, str))
    if len(values) > many and characters > most_characters:
        yield f'an "enum" of over {many} values with more than {most_characters:,} characters'


def _has_boolean_branch(schema: Schema) -> bool:
    inner = [*schema.get("anyOf", ()), *schema.get("allOf", ()), *schema.get("$defs", {}).values()]
    return any(isinstance(branch, bool) for branch in inner)


def _object_faults(schema: Schema, rules: StrictRules) -> Iterator[str]:
    if schema.get("additionalProperties") is not False:
        yield 'an object without "additionalProperties": false'
    if rules.allows_optional:
        return
    if set(schema.get("properties", ())) != set(schema.get("required", ())):
        yield 'an object whose "required" does not list exactly its properties'


def _place(path: JsonPath) -> str:
    names = [str(name) for keyword, name in keywords_along(path) if keyword in ("properties", "$defs")]
    if not names:
        return 'in "parameters"'
    return f'in "{shorten(".".join(names))}"'
