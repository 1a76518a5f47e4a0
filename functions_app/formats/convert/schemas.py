"""Mends a schema as people and older tools write it into JSON Schema 2020-12, and notes each change."""

import json
import re

from functions_app.formats.convert.changes import Changes, as_json
from functions_app.formats.convert.drafts import as_dict, as_list, as_text
from functions_app.formats.convert.schema_keywords import is_finite, is_valid, mend_keywords, unquoted
from functions_app.formats.convert.schema_layout import MISSPELT, mend_layout
from functions_app.formats.convert.type_names import read_type
from functions_app.formats.schema.json_source import JsonPath
from functions_app.formats.schema.patterns import BadPattern, compile_pattern
from functions_app.formats.schema.references import set_child, with_own_containers
from functions_app.formats.schema.structure import (
    IN_PLACE,
    REFERENCES,
    Schema,
    Targets,
    branches,
    children,
    fits_types,
    reference_keywords,
    subschemas,
    types_of,
    without,
)
from functions_app.json_types import Json


def mend_schema(schema: Json, notes: list[str]) -> Schema:
    """Gives a mended copy of `schema`, and adds to `notes` a sentence for each kind of change."""
    changes = Changes()
    root = as_dict(_mend(schema, (), changes))
    _drop_broken_references(root, changes)
    notes += changes.sentences()
    return root


def mend_argument(name: str, schema: Schema, notes: list[str]) -> Schema:
    """Mends the schema of one argument, so that the notes name the argument as their place."""
    # Being required keeps a name such as $defs from being taken for a misplaced keyword.
    mended = mend_schema({"properties": {name: schema}, "required": [name]}, notes)
    return as_dict(mended["properties"][name])


def _mend(given: Json, path: JsonPath, changes: Changes, *, refines: bool = False) -> Schema | bool:
    """Mends a schema and all in it. One that `refines` another may require the other's properties."""
    if isinstance(given, bool):
        return given
    if isinstance(given, dict):
        schema = dict(given)
    else:
        schema = _from_shorthand(given, path, changes)
    # Each step changes `schema` in place, and relies on those before it.
    mend_layout(schema, path, changes)
    _mend_spelling(schema, path, changes)
    _mend_type(schema, path, changes)
    _mend_nullable(schema, path, changes)
    _mend_exclusive_bounds(schema, path, changes)
    _mend_list_of_items(schema, path, changes)
    mend_keywords(schema, path, changes)
    _mend_patterns(schema, path, changes)
    _mend_choices(schema, path, changes)
    if not refines:
        _declare_required(schema, path, changes)
    _mend_children(schema, path, changes)
    return schema


def _mend_children(schema: Schema, path: JsonPath, changes: Changes) -> None:
    schema.update(with_own_containers(schema))
    for step, child in list(children(schema)):
        keyword = step[0]
        if keyword == "dependencies" and is_valid("required", child):
            continue  # This keyword may hold a list of names in place of a schema.
        set_child(schema, step, _mend(child, path + step, changes, refines=keyword in IN_PLACE))


def _from_shorthand(given: Json, path: JsonPath, changes: Changes) -> Schema:
    """Reads a plain value that stands in place of a schema: a type, a description or an example."""
    changes.note(path, "Wrote a schema in place of a plain value")
    if given is None:
        return {}
    is_list_of_one = isinstance(given, list) and len(given) == 1
    if is_list_of_one and (isinstance(given[0], dict) or read_type(given)):
        return {"type": "array", "items": given[0]}
    if not isinstance(given, str):
        return {"examples": [given]}
    schema = read_type(given)
    if not schema or _is_prose(given):
        return {**schema, "description": given}
    return schema


def _is_prose(text: str) -> bool:
    """Says whether a text has several words. "Path or URL" reads as a type, but says more than that."""
    without_brackets_and_bars = re.sub(r"[\[<].*[\]>]| \| ", "", text.strip()[:2000])
    return re.search(r"\s", without_brackets_and_bars) is not None


def _mend_spelling(schema: Schema, path: JsonPath, changes: Changes) -> None:
    for wrong, right in MISSPELT.items():
        if wrong in schema and right not in schema:
            schema[right] = schema.pop(wrong)
            changes.note(path, f'Read "{wrong}" as "{right}"')


def _mend_type(schema: Schema, path: JsonPath, changes: Changes) -> None:
    if "type" not in schema:
        return
    spelt = schema["type"]
    meant = read_type(spelt)
    if not meant:
        del schema["type"]
        changes.note(path, f"Allowed any value for the type {as_json(spelt)}")
        if spelt and str(spelt).lower() != "any":
            _describe_also(schema, f"Type: {as_json(spelt)}.")
        return
    if spelt in (meant["type"], [meant["type"]]):
        return
    schema["type"] = meant["type"]
    for keyword, value in meant.items():
        schema.setdefault(keyword, value)
    # The note shows the whole schema only if the spelling told more than a type.
    outcome = meant if len(meant) > 1 else meant["type"]
    changes.note(path, f"Changed the type {as_json(spelt)} to {as_json(outcome)}")


def _mend_nullable(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Rewrites OpenAPI 3.0's "nullable": true."""
    nullable = schema.pop("nullable", None)
    if nullable is not True or "type" not in schema:
        return
    schema["type"] = list(dict.fromkeys([*types_of(schema), "null"]))
    choices = as_list(schema.get("enum"))
    if choices and None not in choices:
        schema["enum"] = [*choices, None]
    changes.note(path, 'Wrote "nullable" as the type "null"')


def _mend_exclusive_bounds(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Rewrites draft 4's "exclusiveMinimum": true, which only qualifies the "minimum" beside it."""
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if not isinstance(schema.get(exclusive), bool):
            continue
        is_exclusive = schema.pop(exclusive)
        if is_exclusive and bound in schema:
            schema[exclusive] = schema.pop(bound)
        changes.note(path, f'Rewrote a true or false "{exclusive}"')


def _mend_list_of_items(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Rewrites the older drafts' "items": [...]. A list of one is taken to describe every item."""
    items = schema.get("items")
    if not isinstance(items, list):
        return
    if len(items) == 1:
        schema["items"] = items[0]
    else:
        schema["prefixItems"] = items
        schema["items"] = schema.pop("additionalItems", {})
    changes.note(path, 'Rewrote a list of "items"')


def _mend_patterns(schema: Schema, path: JsonPath, changes: Changes) -> None:
    if "pattern" in schema and not _compiles(schema["pattern"]):
        pattern = schema.pop("pattern")
        _describe_also(schema, f"Must match the pattern {pattern}")
        changes.note(path, "Moved a pattern that RE2 cannot run into the description")
    unusable = [pattern for pattern in schema.get("patternProperties", ()) if not _compiles(pattern)]
    if unusable:
        schema["patternProperties"] = without(schema["patternProperties"], *unusable)
        schema.pop("additionalProperties", None)
        changes.note(path, "Allowed any property in place of a pattern that RE2 cannot run")


def _mend_choices(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Makes `enum` and `type` agree, since a choice that contradicts the type could never be given."""
    types = types_of(schema)
    fitting = [fits_types(choice, types) for choice in schema.get("enum", ()) if choice is not None]
    if all(fitting):
        return
    recast = [_recast(choice, types) for choice in schema["enum"]]
    if "array" in types and not any(fitting):
        schema["items"] = {"enum": schema.pop("enum"), **as_dict(schema.get("items"))}
        changes.note(path, "Moved a list's choices to its items")
    elif all(fits_types(choice, types) and is_finite(choice) for choice in recast if choice is not None):
        schema["enum"] = recast
        changes.note(path, "Gave the choices the declared type")
    else:
        del schema["type"]
        changes.note(path, "Dropped a type that not all of the choices have")


def _recast(choice: Json, types: list[str]) -> Json:
    """Tries to make a choice fit the types, by putting it in quotes or taking it out of them."""
    if choice is None or fits_types(choice, types):
        return choice
    if "string" in types:
        return json.dumps(choice)
    return unquoted(choice)


def _declare_required(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Adds to `properties` each name that is required but not listed."""
    if schema.keys() & {*IN_PLACE, *REFERENCES, "patternProperties"}:
        return  # The property may be described there.
    properties = schema.get("properties", {})
    missing = [name for name in schema.get("required", ()) if name not in properties]
    if not missing:
        return
    for_unlisted = as_dict(schema.get("additionalProperties"))
    schema["properties"] = {**properties, **dict.fromkeys(missing, for_unlisted)}
    for name in missing:
        changes.note((*path, "properties", name), "Declared what was required but not listed")


def _drop_broken_references(root: Schema, changes: Changes) -> None:
    targets = Targets(root)
    for path, schema in list(subschemas(root)):
        for keyword in reference_keywords(schema):
            if _is_broken(schema, keyword, targets):
                reference = as_json(schema.pop(keyword))
                changes.note(path, f"Allowed any value for {reference}, which is no schema in this file")
                _declare_required(schema, path, changes)


def _is_broken(schema: Schema, keyword: str, targets: Targets) -> bool:
    """Says whether a reference names nothing, or leads back to its own schema for the same value."""
    target = targets.find(schema[keyword])
    if isinstance(target, dict):
        return any(branch is schema for branch in branches(target, targets))
    return target is None


def _describe_also(schema: Schema, sentence: str) -> None:
    schema["description"] = f"{as_text(schema.get('description'))} {sentence}".lstrip()


def _compiles(pattern: str) -> bool:
    try:
        compile_pattern(pattern)
    except (BadPattern, UnicodeError):
        return False
    return True
