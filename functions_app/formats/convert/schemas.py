"""Mends a schema as people and older tools write it into JSON Schema 2020-12, and notes each change."""

import json
import re
from typing import Any

from functions_app.formats.convert.changes import Changes, as_json
from functions_app.formats.convert.drafts import as_dict, as_list, as_text
from functions_app.formats.convert.schema_keywords import is_finite, is_names, mend_keywords, unquoted
from functions_app.formats.convert.schema_layout import MISSPELT, mend_layout
from functions_app.formats.convert.type_names import read_type
from functions_app.formats.schema.json_source import JsonPath
from functions_app.formats.schema.structure import (
    IN_PLACE,
    REFERENCES,
    BadPattern,
    Schema,
    Targets,
    branches,
    children,
    compile_pattern,
    fits_types,
    subschemas,
    types_of,
    without,
)


def mend_schema(schema: Any, notes: list[str]) -> Schema:
    changes = Changes()
    root = as_dict(_mend(schema, (), changes))
    _drop_broken_references(root, changes)
    notes += changes.sentences()
    return root


def _mend(given: Any, path: JsonPath, changes: Changes, *, refines: bool = False) -> Schema | bool:
    if isinstance(given, bool):
        return given
    schema = dict(given) if isinstance(given, dict) else _from_shorthand(given, path, changes)
    for step in (mend_layout, _spelling, _type, _older_forms, mend_keywords, _patterns, _choices):
        step(schema, path, changes)
    if not refines:
        _required(schema, path, changes)
    _children(schema, path, changes)
    return schema


def _children(schema: Schema, path: JsonPath, changes: Changes) -> None:
    schema.update({key: each.copy() for key, each in schema.items() if isinstance(each, dict | list)})
    for step, child in list(children(schema)):
        if step[0] != "dependencies" or not is_names(child):
            holder: Any = schema if len(step) == 1 else schema[str(step[0])]
            holder[step[-1]] = _mend(child, path + step, changes, refines=step[0] in IN_PLACE)


def _from_shorthand(given: Any, path: JsonPath, changes: Changes) -> Schema:
    changes.note(path, "Wrote a schema in place of a plain value")
    if isinstance(given, list) and len(given) == 1 and (isinstance(given[0], dict) or read_type(given)):
        return {"type": "array", "items": given[0]}
    if not isinstance(given, str):
        return {} if given is None else {"examples": [given]}
    # "Path or URL" reads as a type, but says more than that.
    is_prose = re.search(r"\s", re.sub(r"[\[<].*[\]>]| \| ", "", given.strip()[:2000]))
    read = read_type(given)
    return read if read and not is_prose else {**read, "description": given}


def _spelling(schema: Schema, path: JsonPath, changes: Changes) -> None:
    for wrong, right in MISSPELT.items():
        if wrong in schema and right not in schema:
            schema[right] = schema.pop(wrong)
            changes.note(path, f'Read "{wrong}" as "{right}"')


def _type(schema: Schema, path: JsonPath, changes: Changes) -> None:
    if "type" not in schema:
        return
    spelt = schema["type"]
    read = read_type(spelt)
    if read and spelt in (read["type"], [read["type"]]):
        return
    if read:
        schema.update({**read, **schema, "type": read["type"]})
        changes.note(
            path, f"Changed the type {as_json(spelt)} to {as_json(read if len(read) > 1 else read['type'])}"
        )
        return
    del schema["type"]
    changes.note(path, f"Allowed any value for the type {as_json(spelt)}")
    if spelt and str(spelt).lower() != "any":
        _describe_also(schema, f"Type: {as_json(spelt)}.")


def _older_forms(schema: Schema, path: JsonPath, changes: Changes) -> None:
    if schema.pop("nullable", None) is True and "type" in schema:
        schema["type"] = list(dict.fromkeys([*types_of(schema), "null"]))
        if None not in (as_list(schema.get("enum")) or [None]):
            schema["enum"] = [*schema["enum"], None]
        changes.note(path, 'Wrote "nullable" as the type "null"')
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(schema.get(exclusive), bool):
            if schema.pop(exclusive) and bound in schema:
                schema[exclusive] = schema.pop(bound)
            changes.note(path, f'Rewrote a true or false "{exclusive}"')
    if isinstance(items := schema.get("items"), list):
        if len(items) == 1:
            schema["items"] = items[0]
        else:
            schema["prefixItems"], schema["items"] = items, schema.pop("additionalItems", {})
        changes.note(path, 'Rewrote a list of "items"')


def _patterns(schema: Schema, path: JsonPath, changes: Changes) -> None:
    if "pattern" in schema and not _compiles(schema["pattern"]):
        _describe_also(schema, f"Must match the pattern {schema.pop('pattern')}")
        changes.note(path, "Moved a pattern that RE2 cannot run into the description")
    if unusable := [each for each in schema.get("patternProperties", ()) if not _compiles(each)]:
        schema["patternProperties"] = without(schema["patternProperties"], *unusable)
        schema.pop("additionalProperties", None)
        changes.note(path, "Allowed any property in place of a pattern that RE2 cannot run")


def _choices(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """A choice that contradicts `type` could never be given."""
    types, choices = types_of(schema), [each for each in schema.get("enum", ()) if each is not None]
    if all(fitting := [fits_types(each, types) for each in choices]):
        return
    recast = [
        each if each is None or fits_types(each, types) else _recast(each, types) for each in schema["enum"]
    ]
    if "array" in types and not any(fitting):
        schema["items"] = {"enum": schema.pop("enum"), **as_dict(schema.get("items"))}
        changes.note(path, "Moved a list's choices to its items")
    elif all(each is None or (fits_types(each, types) and is_finite(each)) for each in recast):
        schema["enum"] = recast
        changes.note(path, "Gave the choices the declared type")
    else:
        del schema["type"]
        changes.note(path, "Dropped a type that not all of the choices have")


def _recast(choice: Any, types: list[str]) -> Any:
    return json.dumps(choice) if "string" in types else unquoted(choice)


def _required(schema: Schema, path: JsonPath, changes: Changes) -> None:
    if schema.keys() & {*IN_PLACE, *REFERENCES, "patternProperties"}:
        return
    properties = schema.get("properties", {})
    if missing := [name for name in schema.get("required", ()) if name not in properties]:
        rest = as_dict(schema.get("additionalProperties"))
        schema["properties"] = {**properties, **dict.fromkeys(missing, rest)}
        for name in missing:
            changes.note((*path, "properties", name), "Declared what was required but not listed")


def _drop_broken_references(root: Schema, changes: Changes) -> None:
    targets = Targets(root)
    for path, schema in list(subschemas(root)):
        for keyword in filter(schema.__contains__, REFERENCES):
            target = targets.find(schema[keyword])
            is_circular = isinstance(target, dict) and any(
                each is schema for each in branches(target, targets)
            )
            if target is None or is_circular:
                reference = as_json(schema.pop(keyword))
                changes.note(path, f"Allowed any value for {reference}, which is no schema in this file")
                _required(schema, path, changes)


def _describe_also(schema: Schema, sentence: str) -> None:
    schema["description"] = f"{as_text(schema.get('description'))} {sentence}".lstrip()


def _compiles(pattern: str) -> bool:
    try:
        compile_pattern(pattern)
    except (BadPattern, UnicodeError):
        return False
    return True
