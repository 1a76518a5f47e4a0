"""Reads a .function's arguments as the rows of a table, and writes the edited rows back.

What a row cannot show stays as it is. The file need not pass the check, so a keyword may hold anything.
"""

import json
import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

from functions_app.formats.function import argument_rules
from functions_app.formats.schema.json_source import JsonSource
from functions_app.formats.schema.nullable import with_null_as_alternative, with_null_as_type
from functions_app.formats.schema.structure import (
    Schema,
    fits_types,
    type_value,
    types_besides_null,
    types_of,
    without,
)
from functions_app.json_types import Json, JsonObject

# The types that a row can show, with their labels.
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
    """A table that cannot be read or written. The text says what to correct."""


@dataclass(frozen=True)
class Row:
    """One argument, as the table shows it."""

    # Its name in the file; None for a new row.
    original: str | None
    name: str
    kind: str
    description: str
    required: bool
    # One on each line.
    choices: str


def read_table(text: str) -> tuple[str, list[Row]]:
    """Gives the description and the arguments in a .function file's text, or raises TableError."""
    fields = _fields(text)
    return _description(fields), list(_rows(fields).values())


def write_table(text: str, description: str, rows: Sequence[Row]) -> str:
    """Gives the text with this description and these arguments. An unchanged field is not touched."""
    fields = _fields(text)
    _check_names(rows)
    if description != _description(fields):
        text = _with_field(text, "description", description)
    if list(rows) != list(_rows(fields).values()):
        text = _with_field(text, "parameters", _parameters(fields, rows))
    return text


def _fields(text: str) -> JsonObject:
    source = JsonSource(text, file="")
    if source.problems or not _is_readable(source.value):
        raise TableError("Mend the errors in the .function file first: the table cannot read it as it is.")
    fields: JsonObject = source.value
    return fields


def _is_readable(fields: Json) -> bool:
    if not isinstance(fields, dict) or not fields:
        return False
    root = fields.get("parameters") or {}
    if not isinstance(root, dict):
        return False
    return isinstance(root.get("properties", {}), dict) and isinstance(root.get("required", []), list)


def _description(holder: JsonObject) -> str:
    description = holder.get("description")
    if isinstance(description, str):
        return description
    return ""


def _rows(fields: JsonObject) -> dict[str, Row]:
    root = fields.get("parameters") or {}
    strict = fields.get("strict") is True
    required = argument_rules.always_required(root)
    rows = {}
    for name, schema in root.get("properties", {}).items():
        if not isinstance(schema, dict):
            schema = {}
        schema = with_null_as_type(schema)
        # Strict mode lists every argument as required, and spells an optional one as a union with null.
        is_optional = name not in required or (strict and "null" in types_of(schema))
        kind = _kind(schema)
        rows[name] = Row(name, name, kind, _description(schema), not is_optional, _choice_lines(schema, kind))
    return rows


def _choice_lines(schema: Schema, kind: str) -> str:
    if kind == OTHER:
        return ""
    return "\n".join(str(choice) for choice in _enum(schema, kind) if choice is not None)


def _kind(schema: Schema) -> str:
    """Gives the argument's key in KINDS, or OTHER if a row cannot show its type or its choices."""
    types = types_besides_null(schema)
    if types == ["array"] and isinstance(schema.get("items"), dict):
        item_type = str(schema["items"].get("type"))
        kind = f"{item_type} list"
    else:
        item_type = "|".join(types)
        kind = item_type
    if item_type not in _RULES or kind not in KINDS or "const" in schema:
        return OTHER
    choices = _enum(schema, kind)
    if not isinstance(choices, list) or not all(_fits_a_line(str(choice)) for choice in choices):
        return OTHER
    if choices and kind == "boolean":
        return OTHER
    return kind


def _fits_a_line(text: str) -> bool:
    """Says whether the text would come back unchanged from a line of the choices field."""
    return text.strip().splitlines() == [text]


def _enum(schema: Schema, kind: str) -> Json:
    """Gives an argument's `enum`. A list has it on its items."""
    if kind.endswith(" list"):
        return schema["items"].get("enum", [])
    return schema.get("enum", [])


def _check_names(rows: Sequence[Row]) -> None:
    names = [row.name for row in rows]
    if not all(name.strip() for name in names):
        raise TableError("Give every argument a name, or remove its row.")
    for name in names:
        if names.count(name) > 1:
            raise TableError(f"Two arguments are named {name}. Rename one of them.")


def _parameters(fields: JsonObject, rows: Sequence[Row]) -> Schema:
    root = deepcopy(fields.get("parameters") or {})
    strict = fields.get("strict") is True
    # Both are keyed by the names in the file.
    before = _rows(fields)
    after = {row.original: row for row in rows if row.original is not None and row.original in before}
    _update_rules(root, before, after, strict)
    properties = {}
    for row in rows:
        # Of two rows that claim one argument, the earlier counts as new.
        if row.original is not None and after.get(row.original) is row:
            # The rules have been updated, so the schema already stands under its new name.
            properties[row.name] = _updated(root["properties"][row.name], before[row.original], row, strict)
        else:
            properties[row.name] = _edited({}, None, row, strict)
    required = [row.name for row in rows if row.required or strict]
    # A list, since the unchecked "required" may hold an object, which a dict cannot look up.
    names_with_rows = list(properties)
    # A required name may have no row, such as an argument that "allOf" describes.
    required += [name for name in root.get("required", []) if name not in names_with_rows]
    parameters = {"type": "object", **root, "properties": properties, "required": required}
    if strict:
        parameters["additionalProperties"] = False
    return parameters


def _update_rules(root: Schema, before: dict[str, Row], after: dict[str, Row], strict: bool) -> None:
    """Carries into `root` which arguments were removed, made optional or renamed."""
    new_names = {name: row.name for name, row in after.items() if row.name != name}
    try:
        for name, old in before.items():
            if name not in after:
                argument_rules.remove(root, name)
            elif old.required and not after[name].required and not strict:
                argument_rules.make_optional(root, name)
        argument_rules.rename(root, new_names)
    except argument_rules.RuleInTheWay as name:
        message = f"A rule that the table cannot show names {name}. Make this change in the JSON."
        raise TableError(message) from None


def _updated(schema: Json, old: Row, row: Row, strict: bool) -> Json:
    """Gives the schema of an argument that was already there. A new name alone does not change it."""
    if replace(row, name=old.name) == old:
        return schema
    if not isinstance(schema, dict):
        schema = {}
    as_shown = with_null_as_type(schema)
    edited = _edited(as_shown, old, row, strict)
    if as_shown is schema:
        return edited
    # It keeps its author's way of allowing null.
    return with_null_as_alternative(edited)


def _edited(schema: Schema, old: Row | None, row: Row, strict: bool) -> Schema:
    """Applies to a copy of `schema` what differs between the two rows. `old` is None for a new argument."""
    if strict:
        nullable = not row.required
    else:
        nullable = "null" in types_of(schema)
    if old is None or old.kind != row.kind or old.choices != row.choices:
        schema = _retyped(schema, row)
        schema = _with_fitting_samples(_with_null(schema, nullable))
    elif strict and old.required != row.required:
        schema = _with_fitting_samples(_with_null(schema, nullable))
    old_description = old.description if old else ""
    if row.description != old_description:
        schema = {**schema, "description": row.description}
    return schema


def _retyped(schema: Schema, row: Row) -> Schema:
    """Gives `schema` the row's type and choices, and drops the rules that do not suit them."""
    if row.kind not in KINDS:
        raise TableError(f"Choose a type for {row.name}.")
    item_type = row.kind.removesuffix(" list")
    was_list = "array" in types_of(schema) and isinstance(schema.get("items"), dict)
    old_value = schema["items"] if was_list else schema
    value = _value_schema(old_value, item_type, row)
    if not row.kind.endswith(" list"):
        return _replaced(schema, value, (*_VALUE_RULES, *_LIST_RULES, *_CONTAINS_RULES))
    if was_list:
        value = _with_fitting_samples(_replaced(old_value, value, _VALUE_RULES))
    stale = list(_VALUE_RULES)
    if item_type not in types_of(old_value):
        stale += ["prefixItems", *_CONTAINS_RULES]
    return _replaced(schema, {"type": "array", "items": value}, stale)


def _value_schema(old_value: Schema, item_type: str, row: Row) -> Schema:
    """Describes one value: the argument itself, or an item of its list."""
    value: Schema = {"type": item_type}
    lines = [line.strip() for line in row.choices.splitlines()]
    choices = [_choice(line, item_type, row.name) for line in lines if line]
    if choices:
        value["enum"] = list(dict.fromkeys(choices))
    # Rules for one value follow it into a list, and out of one.
    fitting = list(_RULES[item_type])
    if item_type in types_of(old_value):
        fitting.append("format")
    return value | {keyword: rule for keyword, rule in old_value.items() if keyword in fitting}


def _replaced(schema: Schema, new: Schema, stale: Sequence[str]) -> Schema:
    """Writes `new` over `schema`, and drops the other `stale` keys. Keys that stay keep their places."""
    dropped = [key for key in stale if key not in new]
    return without(schema, *dropped) | new


def _choice(text: str, kind: str, name: str) -> Json:
    if kind == "string":
        return text
    if kind == "boolean":
        raise TableError(f"{name} is yes or no, so it can have no choices.")
    if not re.fullmatch(_NUMBERS[kind], text):
        raise TableError(f"The choice {text} of {name} is not a {KINDS[kind].lower()}. Put one on each line.")
    return json.loads(text)


def _with_null(schema: Schema, nullable: bool) -> Schema:
    """Adds null to the schema's types and choices, or takes it out of them."""
    types = types_besides_null(schema)
    if not types:
        raise TableError("For a type that the table cannot show, change Required in the JSON.")
    if nullable:
        types.append("null")
    changed: Schema = {**schema, "type": type_value(types)}
    if isinstance(schema.get("enum"), list):
        changed["enum"] = [choice for choice in schema["enum"] if choice is not None]
        if nullable:
            changed["enum"].append(None)
    return changed


def _with_fitting_samples(schema: Schema) -> Schema:
    """Drops the default and the examples that the schema's type and choices do not allow."""
    unfitting = [key for key in ("default", "example") if not _allows(schema, schema.get(key))]
    changed = without(schema, *unfitting)
    if isinstance(changed.get("examples"), list):
        changed["examples"] = [example for example in changed["examples"] if _allows(schema, example)]
    if not changed.get("examples"):
        changed.pop("examples", None)
    return changed


def _allows(schema: Schema, value: Json) -> bool:
    if not fits_types(value, types_of(schema)):
        return False
    choices = schema.get("enum")
    if isinstance(choices, list) and value not in choices:
        return False
    items = schema.get("items")
    if isinstance(value, list) and isinstance(items, dict):
        return all(_allows(items, item) for item in value)
    return True


def _with_field(text: str, key: str, value: Json) -> str:
    """Rewrites one top-level field, and no character outside it."""
    spans = JsonSource(text, file="").spans
    written = _written(value, "  ")
    span = spans.get((key,))
    if span:
        return text[: span.start] + written + text[span.end :]
    # A new field goes after the last one.
    end = max(span.end for path, span in spans.items() if len(path) == 1)
    return f'{text[:end]},\n  "{key}": {written}{text[end:]}'


def _written(value: Json, indent: str) -> str:
    """Writes JSON as people write schemas: a line for each key, and lists on one line."""
    if not isinstance(value, dict) or not value:
        return json.dumps(value, ensure_ascii=False)
    inner = indent + "  "
    lines = (f"{inner}{_written(key, '')}: {_written(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
