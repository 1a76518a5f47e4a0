"""Mends a schema as people and older tools write it into JSON Schema 2020-12, and notes each change."""

import json
import re
import sys
from collections.abc import Callable
from typing import Any

from functions_app.formats.convert.drafts import as_dict, as_list, as_text
from functions_app.formats.convert.type_names import fits, read_type
from functions_app.formats.json_source import JsonPath
from functions_app.formats.schema import (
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


def _is(*types: str) -> Callable[[Any], bool]:
    return lambda value: fits(value, list(types))


def _is_anchor(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[A-Za-z_][-A-Za-z0-9._]*", value))


def _is_names(value: Any) -> bool:
    is_texts = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return is_texts and len(set(value)) == len(value)


_RULES: dict[str, Callable[[Any], bool]] = {
    "title description format pattern $ref $dynamicRef $recursiveRef $comment $schema": _is("string"),
    "contentEncoding contentMediaType": _is("string"),
    "uniqueItems deprecated readOnly writeOnly": _is("boolean"),
    "minimum maximum exclusiveMinimum exclusiveMaximum": _is("number"),
    "minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains": (
        lambda value: fits(value, ["integer"]) and value >= 0
    ),
    "multipleOf": lambda value: fits(value, ["number"]) and value > 0,
    "examples": _is("array"),
    "enum allOf anyOf oneOf prefixItems": lambda value: isinstance(value, list) and bool(value),
    "properties patternProperties dependentSchemas dependencies $defs definitions": _is("object"),
    "required": _is_names,
    "dependentRequired": lambda value: isinstance(value, dict) and all(map(_is_names, value.values())),
    "$anchor $dynamicAnchor $recursiveAnchor": _is_anchor,
    "$id": lambda value: isinstance(value, str) and "#" not in value,
    "$vocabulary": lambda _: False,
}
_VALID = {keyword: rule for keywords, rule in _RULES.items() for keyword in keywords.split()}
_SUBSCHEMAS = {"items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames"}
_MISSPELT = {"types": "type", "desc": "description", "any_of": "anyOf"}
_MISSPELT |= {"additional_properties": "additionalProperties"}


def mend_schema(schema: Any, notes: list[str]) -> Schema:
    mender = _Mender()
    root = as_dict(mender.mend(schema, ()))
    mender.drop_broken_references(root)
    for change, places in mender.changes.items():
        notes.append(f"{change}: {', '.join(dict.fromkeys(places))}.")
    return root


def describe_also(schema: Schema, sentence: str) -> None:
    schema["description"] = f"{as_text(schema.get('description'))} {sentence}".lstrip()


class _Mender:
    def __init__(self) -> None:
        self.changes: dict[str, list[str]] = {}

    def note(self, path: JsonPath, change: str) -> None:
        self.changes.setdefault(change, []).append(_place(path))

    def mend(self, given: Any, path: JsonPath, *, refines: bool = False) -> Schema | bool:
        if isinstance(given, bool):
            return given
        schema = dict(given) if isinstance(given, dict) else self._from_shorthand(given, path)
        for step in (self._spelling, self._properties, self._type, self._older_forms, self._keywords):
            step(schema, path)
        self._patterns(schema, path)
        self._choices(schema, path)
        if not refines:
            self._required(schema, path)
        self._children(schema, path)
        return schema

    def _children(self, schema: Schema, path: JsonPath) -> None:
        schema.update({key: each.copy() for key, each in schema.items() if isinstance(each, dict | list)})
        for step, child in list(children(schema)):
            if step[0] != "dependencies" or not _is_names(child):
                holder: Any = schema if len(step) == 1 else schema[str(step[0])]
                holder[step[-1]] = self.mend(child, path + step, refines=step[0] in IN_PLACE)

    def _from_shorthand(self, given: Any, path: JsonPath) -> Schema:
        self.note(path, "Wrote a schema in place of a plain value")
        if isinstance(given, str):
            return read_type(given) or {"description": given}
        return {} if given is None else {"examples": [given]}

    def _spelling(self, schema: Schema, path: JsonPath) -> None:
        while isinstance(schema.get("type"), dict):
            schema.update(schema.pop("type") | schema)
            self.note(path, 'Moved a schema out of "type"')
        for wrong, right in _MISSPELT.items():
            if wrong in schema and right not in schema:
                schema[right] = schema.pop(wrong)
                self.note(path, f'Read "{wrong}" as "{right}"')

    def _properties(self, schema: Schema, path: JsonPath) -> None:
        if isinstance(listed := schema.get("properties"), list) and all(map(_is_named, listed)):
            schema["properties"] = {each["name"]: _without(each, "name") for each in listed}
            self.note(path, "Turned a list of arguments into properties")
        if isinstance(one := schema.get("required"), str) and not isinstance(_cast(one), bool):
            schema["required"] = [one]
            self.note(path, 'Made "required" a list')
        if not (properties := dict(as_dict(schema.get("properties")))):
            return
        also = []
        if isinstance(properties.get("required"), list):
            also += properties.pop("required")
            self.note(path, 'Moved "required" out of "properties"')
        for name, each in properties.items():
            if isinstance(flag := _cast(as_dict(each).get("required")), bool):
                properties[name] = _without(each, "required")
                also += [name] * flag
                self.note((*path, "properties", name), 'Moved a "required" flag into the object\'s list')
        schema["properties"] = properties
        if also:
            names = [each for each in as_list(schema.get("required")) + also if isinstance(each, str)]
            schema["required"] = list(dict.fromkeys(names))

    def _type(self, schema: Schema, path: JsonPath) -> None:
        if "type" not in schema:
            return
        spelt = schema["type"]
        read = read_type(spelt)
        if read and spelt in (read["type"], [read["type"]]):
            return
        if read:
            schema.update({**read, **schema, "type": read["type"]})
            self.note(path, f"Changed the type {_shown(spelt)} to {_shown(read['type'])}")
            return
        del schema["type"]
        self.note(path, f"Allowed any value for the type {_shown(spelt)}")
        if spelt and str(spelt).lower() != "any":
            describe_also(schema, f"Type: {_shown(spelt)}.")

    def _older_forms(self, schema: Schema, path: JsonPath) -> None:
        if schema.pop("nullable", None) is True and "type" in schema:
            schema["type"] = list(dict.fromkeys([*types_of(schema), "null"]))
            if None not in (as_list(schema.get("enum")) or [None]):
                schema["enum"] = [*schema["enum"], None]
            self.note(path, 'Wrote "nullable" as the type "null"')
        for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
            if isinstance(schema.get(exclusive), bool):
                if schema.pop(exclusive) and bound in schema:
                    schema[exclusive] = schema.pop(bound)
                self.note(path, f'Rewrote a true or false "{exclusive}"')
        if isinstance(items := schema.get("items"), list):
            if len(items) == 1:
                schema["items"] = items[0]
            else:
                schema["prefixItems"], schema["items"] = items, schema.pop("additionalItems", {})
            self.note(path, 'Rewrote a list of "items"')

    def _keywords(self, schema: Schema, path: JsonPath) -> None:
        for keyword, value in list(schema.items()):
            is_valid = _VALID.get(keyword, lambda _: True)
            holds_schemas = keyword in _SUBSCHEMAS or any(children({keyword: value}))
            if holds_schemas and isinstance(value, str) and isinstance(_cast(value), bool):
                schema[keyword] = _cast(value)
                self.note(path, f'Took the quotes off "{keyword}"')
            elif not is_valid(value) or not (holds_schemas or _is_finite(value)):
                mended = [each for each in _readings(keyword, value) if is_valid(each) and _is_finite(each)]
                if mended:
                    schema[keyword] = mended[0]
                    self.note(path, f'Changed "{keyword}" from {_shown(value)} to {_shown(mended[0])}')
                else:
                    del schema[keyword]
                    self.note(path, f'Dropped "{shorten(keyword)}", which cannot be {_shown(value)}')

    def _patterns(self, schema: Schema, path: JsonPath) -> None:
        if "pattern" in schema and not _compiles(schema["pattern"]):
            describe_also(schema, f"Must match the pattern {schema.pop('pattern')}")
            self.note(path, "Moved a pattern that RE2 cannot run into the description")
        if unusable := [each for each in schema.get("patternProperties", ()) if not _compiles(each)]:
            schema["patternProperties"] = _without(schema["patternProperties"], *unusable)
            schema.pop("additionalProperties", None)
            self.note(path, "Allowed any property in place of a pattern that RE2 cannot run")

    def _choices(self, schema: Schema, path: JsonPath) -> None:
        """An `enum` that contradicts `type` would refuse every value."""
        types, choices = types_of(schema), [each for each in schema.get("enum", ()) if each is not None]
        if not choices or any(fits(each, types) for each in choices):
            return
        recast = [json.dumps(each) if "string" in types else _cast(each) for each in choices]
        if "array" in types:
            schema["items"] = {"enum": schema.pop("enum"), **as_dict(schema.get("items"))}
            self.note(path, "Moved a list's choices to its items")
        elif all(fits(each, types) and _is_finite(each) for each in recast):
            schema["enum"] = recast + [None] * (None in schema["enum"])
            self.note(path, "Gave the choices the declared type")
        else:
            del schema["type"]
            self.note(path, "Dropped a type that none of the choices has")

    def _required(self, schema: Schema, path: JsonPath) -> None:
        if schema.keys() & {*IN_PLACE, *REFERENCES, "patternProperties"}:
            return
        properties = schema.get("properties", {})
        if missing := [name for name in schema.get("required", ()) if name not in properties]:
            rest = as_dict(schema.get("additionalProperties"))
            schema["properties"] = {**properties, **dict.fromkeys(missing, rest)}
            for name in missing:
                self.note((*path, "properties", name), "Declared what was required but not listed")

    def drop_broken_references(self, root: Schema) -> None:
        targets = Targets(root)
        for path, schema in list(subschemas(root)):
            for keyword in filter(schema.__contains__, REFERENCES):
                if targets.find(schema[keyword]) is None or _is_circular(schema, targets):
                    reference = _shown(schema.pop(keyword))
                    self.note(path, f"Allowed any value for {reference}, which is no schema in this file")
                    self._required(schema, path)


def _is_circular(start: Schema, targets: Targets) -> bool:
    found, seen = [start], set()
    for schema in found:
        inner = [child for step, child in children(schema) if step[0] in IN_PLACE]
        for each in inner + [targets.find(schema[key]) for key in REFERENCES if key in schema]:
            if each is start:
                return True
            if isinstance(each, dict) and id(each) not in seen:
                seen.add(id(each))
                found.append(each)
    return False


def _readings(keyword: str, value: Any) -> list[Any]:
    """What a keyword's invalid value may have meant."""
    if keyword == "required":
        return [list(dict.fromkeys(map(str, value)))] if isinstance(value, list) else []
    if keyword == "description" and isinstance(value, list):
        return [" ".join(map(str, value))]
    if keyword == "examples" or (keyword in ("allOf", "anyOf", "oneOf") and isinstance(value, dict)):
        return [[value]]
    return [_cast(value)]


def _cast(value: Any) -> Any:
    """What quoted text spells, such as 5 or true."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return value


def _is_finite(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, int | float) or abs(value) <= sys.float_info.max


def _compiles(pattern: str) -> bool:
    try:
        compile_pattern(pattern)
    except (BadPattern, UnicodeError):
        return False
    return True


def _is_named(value: Any) -> bool:
    return isinstance(as_dict(value).get("name"), str)


def _without(mapping: Schema, *keys: str) -> Schema:
    return {key: value for key, value in mapping.items() if key not in keys}


def _shown(value: Any) -> str:
    return shorten(json.dumps(value, ensure_ascii=False), 60)


def _place(path: JsonPath) -> str:
    """As an author would say it: address.lines[]."""
    place, steps = "", iter(path)
    for step in steps:
        if step in ("properties", "$defs", "definitions"):
            place += f".{next(steps)}"
        elif step in ("items", "prefixItems"):
            place += "[]"
    return shorten(place.removeprefix(".")) or "parameters"
