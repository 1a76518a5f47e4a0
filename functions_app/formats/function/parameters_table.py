"""A .function's arguments as the rows of a table, and back. What a row cannot show stays as it is."""

import json
import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from functions_app.formats.function import argument_rules
from functions_app.formats.schema.json_source import JsonSource
from functions_app.formats.schema.structure import Schema, fits_types, types_of, without

KINDS = {
    "string": "Text",
    "integer": "Whole number",
    "number": "Number",
    "boolean": "Yes or no",
    "string list": "List of text",
    "integer list": "List of whole numbers",
    "number list": "List of numbers",
}
# The kind of an argument whose type only the JSON can express.
OTHER = "other"
_NUMBERS = {"integer": r"-?(0|[1-9][0-9]{0,17})", "number": r"-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,17})?"}
_NUMBER_RULES = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_TEXT_RULES = ("pattern", "minLength", "maxLength", "contentEncoding", "contentMediaType")
_RULES = {"string": _TEXT_RULES, "integer": _NUMBER_RULES, "number": _NUMBER_RULES, "boolean": ()}
_VALUE_RULES = ("enum", "format", *_TEXT_RULES, *_NUMBER_RULES)
_LIST_RULES = ("items", "prefixItems", "unevaluatedItems", "minItems", "maxItems", "uniqueItems")
_CONTAINS_RULES = ("contains", "minContains", "maxContains")


class TableError(Exception):
    """Its text says what to correct."""


@dataclass(frozen=True)
class Row:
    # Its name in the file; None for a new row.
    original: str | None
    name: str
    kind: str
    description: str
    required: bool
    # One on each line.
    choices: str


def read_table(text: str) -> tuple[str, list[Row]]:
    """The function's description, and its arguments."""
    fields = _source(text).value
    description = fields.get("description")
    return description if isinstance(description, str) else "", list(_rows(fields).values())


def write_table(text: str, description: str, rows: Sequence[Row]) -> str:
    fields = _source(text).value
    _check_names(rows)
    if description != read_table(text)[0]:
        text = _with_field(text, "description", description)
    if list(rows) != list(_rows(fields).values()):
        text = _with_field(text, "parameters", _parameters(fields, rows))
    return text


def _source(text: str) -> JsonSource:
    source = JsonSource(text, file="")
    if not source.problems and isinstance(source.value, dict) and source.value:
        match source.value.get("parameters") or {}:
            case dict(root) if isinstance(root.get("properties", {}), dict) and isinstance(
                root.get("required", []), list
            ):
                return source
    raise TableError("Mend the errors in the .function file first: the table cannot read it as it is.")


def _rows(fields: dict[str, Any]) -> dict[str, Row]:
    root, strict = fields.get("parameters") or {}, fields.get("strict") is True
    required = argument_rules.always_required(root)
    return {
        name: _row(name, schema if isinstance(schema, dict) else {}, name in required, strict)
        for name, schema in root.get("properties", {}).items()
    }


def _row(name: str, schema: Schema, listed: bool, strict: bool) -> Row:
    kind, description = _kind(schema), schema.get("description")
    # Strict mode lists every argument as required, and spells an optional one as a union with null.
    required = listed and not (strict and "null" in types_of(schema))
    options = _holder(schema, kind).get("enum", []) if kind != OTHER else []
    choices = "\n".join(str(option) for option in options if option is not None)
    return Row(name, name, kind, description if isinstance(description, str) else "", required, choices)


def _kind(schema: Schema) -> str:
    types, items = [each for each in types_of(schema) if each != "null"], schema.get("items")
    is_list = types == ["array"] and isinstance(items, dict)
    item_type = str(schema["items"].get("type")) if is_list else "|".join(types)
    kind = item_type + " list" * is_list
    if item_type not in _RULES or kind not in KINDS or "const" in schema:
        return OTHER
    options = _holder(schema, kind).get("enum", [])
    fits_a_line = isinstance(options, list) and all(
        str(each).strip().splitlines() == [str(each)] for each in options
    )
    return kind if fits_a_line and not (options and kind == "boolean") else OTHER


def _holder(schema: Schema, kind: str) -> Schema:
    """The schema that has the choices: a list's are its items'."""
    return dict(schema["items"]) if kind.endswith(" list") else schema


def _check_names(rows: Sequence[Row]) -> None:
    names = [row.name for row in rows]
    if not all(name.strip() for name in names):
        raise TableError("Give every argument a name, or remove its row.")
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise TableError(f"Two arguments are named {repeated}. Rename one of them.")


def _parameters(fields: dict[str, Any], rows: Sequence[Row]) -> Schema:
    root, strict, before = (
        deepcopy(fields.get("parameters") or {}),
        fields.get("strict") is True,
        _rows(fields),
    )
    kept = {row.original: row for row in rows if row.original is not None and row.original in before}
    _update_rules(root, before, kept, strict)
    properties = {}
    for row in rows:
        old = before[row.original] if row.original in kept and kept[row.original] is row else None
        schema = root["properties"][row.name] if old else {}
        unchanged = old == replace(row, name=row.original or "")
        properties[row.name] = schema if unchanged else _edited(schema, old, row, strict)
    required = [row.name for row in rows if row.required or strict]
    # Such as the arguments that "allOf" describes.
    required += [name for name in root.get("required", []) if name not in list(properties)]
    closed = {"additionalProperties": False} if strict else {}
    return {"type": "object", **root, "properties": properties, "required": required, **closed}


def _update_rules(root: Schema, before: dict[str, Row], kept: dict[str, Row], strict: bool) -> None:
    try:
        for name, old in before.items():
            if name not in kept:
                argument_rules.remove(root, name)
            elif old.required and not kept[name].required and not strict:
                argument_rules.make_optional(root, name)
        argument_rules.rename(root, {name: row.name for name, row in kept.items() if row.name != name})
    except argument_rules.RuleInTheWay as name:
        raise TableError(
            f"A rule that the table cannot show names {name}. Make this change in the JSON."
        ) from None


def _edited(schema: Any, old: Row | None, row: Row, strict: bool) -> Schema:
    schema = dict(schema) if isinstance(schema, dict) else {}
    nullable = not row.required if strict else "null" in types_of(schema)
    if old is None or (old.kind, old.choices) != (row.kind, row.choices):
        schema = _with_fitting_samples(_with_null(_retyped(schema, row), nullable))
    elif strict and old.required != row.required:
        schema = _with_fitting_samples(_with_null(schema, nullable))
    if row.description != (old.description if old else ""):
        schema["description"] = row.description
    return dict(schema)


def _retyped(schema: Schema, row: Row) -> Schema:
    if row.kind not in KINDS:
        raise TableError(f"Choose a type for {row.name}.")
    item_type, _, is_list = row.kind.partition(" ")
    choices = [
        _choice(line.strip(), item_type, row.name) for line in row.choices.splitlines() if line.strip()
    ]
    typed = {"type": item_type, **({"enum": list(dict.fromkeys(choices))} if choices else {})}
    was_list = "array" in types_of(schema) and isinstance(schema.get("items"), dict)
    old = schema["items"] if was_list else schema
    # Rules for one value follow it into a list, and out of one.
    fitting = (*_RULES[item_type], *["format"] * (item_type in types_of(old)))
    value = {**typed, **{key: each for key, each in old.items() if key in fitting}}
    if not is_list:
        return _replaced(schema, value, (*_VALUE_RULES, *_LIST_RULES, *_CONTAINS_RULES))
    items = _with_fitting_samples(_replaced(old, value, _VALUE_RULES)) if was_list else value
    stale = () if item_type in types_of(old) else ("prefixItems", *_CONTAINS_RULES)
    return _replaced(schema, {"type": "array", "items": items}, (*_VALUE_RULES, *stale))


def _replaced(schema: Schema, new: Schema, stale: Sequence[str]) -> Schema:
    """Keys that stay keep their places."""
    return without(schema, *(key for key in stale if key not in new)) | new


def _choice(text: str, kind: str, name: str) -> Any:
    if kind == "string":
        return text
    if kind == "boolean":
        raise TableError(f"{name} is yes or no, so it can have no choices.")
    if not re.fullmatch(_NUMBERS[kind], text):
        raise TableError(f"The choice {text} of {name} is not a {KINDS[kind].lower()}. Put one on each line.")
    return json.loads(text)


def _with_null(schema: Schema, nullable: bool) -> Schema:
    types = [each for each in types_of(schema) if each != "null"]
    if not types:
        raise TableError("For a type that the table cannot show, change Required in the JSON.")
    types += ["null"] * nullable
    changed = {**schema, "type": types if len(types) > 1 else types[0]}
    if isinstance(schema.get("enum"), list):
        changed["enum"] = [each for each in schema["enum"] if each is not None] + [None] * nullable
    return changed


def _with_fitting_samples(schema: Schema) -> Schema:
    kept = without(schema, *(key for key in ("default", "example") if not _allows(schema, schema.get(key))))
    if isinstance(examples := kept.get("examples"), list):
        kept["examples"] = [each for each in examples if _allows(schema, each)]
    return kept if kept.get("examples") else without(kept, "examples")


def _allows(schema: Schema, value: Any) -> bool:
    choices, items = schema.get("enum"), schema.get("items")
    if not fits_types(value, types_of(schema)) or (isinstance(choices, list) and value not in choices):
        return False
    return not (isinstance(value, list) and isinstance(items, dict)) or all(_allows(items, v) for v in value)


def _with_field(text: str, key: str, value: Any) -> str:
    """Rewrites one top-level field, and no character outside it."""
    spans, written = JsonSource(text, file="").spans, _written(value, "  ")
    if span := spans.get((key,)):
        return text[: span.start] + written + text[span.end :]
    end = max(span.end for path, span in spans.items() if len(path) == 1)
    return f'{text[:end]},\n  "{key}": {written}{text[end:]}'


def _written(value: Any, indent: str) -> str:
    """As people write schemas: a line for each key, and lists on one line."""
    if not (isinstance(value, dict) and value):
        return json.dumps(value, ensure_ascii=False)
    inner = indent + "  "
    lines = (f"{inner}{_written(key, '')}: {_written(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
