"""Whether a schema fits a provider's strict mode, and if not, why."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from functions_app.formats.providers.rules import StrictRules
from functions_app.formats.schema.json_source import JsonPath
from functions_app.formats.schema.references import DEFINITIONS, is_recursive, with_inlined_references
from functions_app.formats.schema.structure import Schema, Targets, children, shorten, subschemas, types_of


def strict_faults(root: Schema, rules: StrictRules) -> Iterator[str]:
    """Each completes "strict mode does not take …"."""
    for path, schema in subschemas(root):
        yield from (f"{fault} {_place(path)}" for fault in _faults(schema, rules))
    if not rules.allows_recursion and is_recursive(root):
        yield "a schema that refers to itself"
    yield from excesses(measure(root), rules.most_per_tool)


def strict_doubts(root: Schema, rules: StrictRules) -> Iterator[str]:
    for path, schema in subschemas(root):
        yield from (f'"{keyword}" {_place(path)}' for keyword in schema if keyword in rules.unconfirmed)


def excesses(counts: Counter[str], most: Mapping[str, int]) -> list[str]:
    return [f"more than {limit:,} {what}" for what, limit in most.items() if counts[what] > limit]


def measure(root: Schema) -> Counter[str]:
    counts = Counter({"strict tools": 1, "levels of nesting": _levels(root)})
    # A definition counts each time that it is used.
    for _, schema in subschemas(with_inlined_references(root)):
        properties, values = schema.get("properties", {}), schema.get("enum", [])
        words = [*properties, *schema.get("$defs", ()), *values, schema.get("const", "")]
        counts["properties"] += len(properties)
        counts["enum values"] += len(values)
        counts["characters of names and values"] += sum(len(str(word)) for word in words)
        counts["optional arguments"] += len(properties.keys() - set(schema.get("required", ())))
        counts["arguments with a union type"] += len(schema.get("anyOf", ())) > 1 or len(types_of(schema)) > 1
    return counts


def _levels(root: Schema) -> int:
    """How deep objects and arrays go, through references too. A recursive part counts once."""
    targets, known = Targets(root), dict[int, int]()

    def below(schema: Any) -> int:
        if isinstance(schema, dict) and id(schema) not in known:
            known[id(schema)] = 0
            inner = [child for step, child in children(schema) if step[0] not in DEFINITIONS]
            deepest = max(map(below, [*inner, targets.find(schema.get("$ref", ""))]))
            known[id(schema)] = deepest + bool({"object", "array"} & set(types_of(schema)))
        return known.get(id(schema), 0)

    try:
        return below(root)
    except RecursionError:
        return sys.maxsize


def _faults(schema: Schema, rules: StrictRules) -> Iterator[str]:
    yield from (f'"{keyword}"' for keyword in schema if keyword in rules.refused)
    if "format" in schema and schema["format"] not in rules.formats:
        yield f'the format "{shorten(schema["format"])}"'
    if rules.most_min_items is not None and schema.get("minItems", 0) > rules.most_min_items:
        yield f'"minItems" above {rules.most_min_items}'
    if not schema.keys() & {"type", "$ref", "anyOf", "allOf", "oneOf"} or _has_boolean_branch(schema):
        yield 'a value without a "type"'
    if any(isinstance(value, dict | list) for value in [*schema.get("enum", ()), schema.get("const")]):
        yield "an object or a list as a fixed value"
    if "object" in types_of(schema) or "properties" in schema:
        yield from _object_faults(schema, rules)


def _has_boolean_branch(schema: Schema) -> bool:
    holders = [schema.get("anyOf", ()), schema.get("allOf", ()), schema.get("$defs", {}).values()]
    return any(isinstance(each, bool) for holder in holders for each in holder)


def _object_faults(schema: Schema, rules: StrictRules) -> Iterator[str]:
    if schema.get("additionalProperties") is not False:
        yield 'an object without "additionalProperties": false'
    if not rules.allows_optional and schema.get("properties", {}).keys() != set(schema.get("required", ())):
        yield 'an object whose "required" does not list exactly its properties'


def _place(path: JsonPath) -> str:
    names = [str(name) for key, name in pairwise(path) if key in ("properties", "$defs")]
    return f'in "{shorten(".".join(names))}"' if names else 'in "parameters"'
