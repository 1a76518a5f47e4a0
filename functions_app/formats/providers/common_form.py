"""Puts a function's `parameters` into the form that every provider takes."""

import json
from collections.abc import Iterator
from typing import Any

from functions_app.formats.providers.rules import ROOT_RULES
from functions_app.formats.schema.references import map_children
from functions_app.formats.schema.structure import Schema, Targets, types_of

# The console reads every schema as draft 2020-12, and takes no argument from an HTTP header.
_IGNORED = ("$schema", "$id", "x-mcp-header")


def in_common_form(root: Schema) -> Schema:
    """`root` has plain references. Whatever fits it also fits the result."""
    mended: Schema = _mend_part(_flatten(root))
    return {**mended, "properties": mended.get("properties", {})}


def _mend_part(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    mended = map_children({key: value for key, value in schema.items() if key not in _IGNORED}, _mend_part)
    if "array" in types_of(mended):
        items: Any = mended.get("items", mended.get("unevaluatedItems", True))
        mended["items"] = _as_object(items)
    if "properties" in mended:
        mended["properties"] = {name: _as_object(each) for name, each in mended["properties"].items()}
    if "$ref" in mended and len(mended) > 1 and "anyOf" not in mended:
        # OpenAI refuses a reference that has neighbours, even a description.
        mended["anyOf"] = [{"$ref": mended.pop("$ref")}]
    return mended


def _as_object(schema: Schema | bool) -> Schema:
    return schema if isinstance(schema, dict) else {} if schema else {"not": {}}


def _flatten(root: Schema) -> Schema:
    """One object with the arguments of all branches. The rule that joins them moves into its description."""
    rules = {key: root[key] for key in ROOT_RULES if key in root}
    if not rules:
        return root
    flat = {key: value for key, value in root.items() if key not in rules}
    targets = Targets(root)
    flat["properties"] = _all_properties(root, targets)
    always = _branches(root, targets, ("allOf",))
    if required := [name for each in always for name in each.get("required", ())]:
        flat["required"] = list(dict.fromkeys(required))
    rule = f"The arguments must also fit this JSON Schema: {json.dumps(rules, ensure_ascii=False)}"
    flat["description"] = f"{root.get('description', '')} {rule}".lstrip()
    return flat


def _all_properties(root: Schema, targets: Targets) -> Schema:
    forms: dict[str, dict[str, Any]] = {}
    for branch in _branches(root, targets, ("allOf", "anyOf", "oneOf")):
        for name, schema in branch.get("properties", {}).items():
            forms.setdefault(name, {})[json.dumps(schema)] = schema
    lifted = {name: _either(list(each.values())) for name, each in forms.items()}
    return {**lifted, **root.get("properties", {})}


def _either(schemas: list[Any]) -> Any:
    return schemas[0] if len(schemas) == 1 else {"anyOf": schemas}


def _branches(root: Schema, targets: Targets, keywords: tuple[str, ...]) -> Iterator[Schema]:
    """`root`, and what it refers to or lists under `keywords`, however indirectly."""
    found, seen = [root], {id(root)}
    for schema in found:
        yield schema
        inner = [each for keyword in keywords for each in schema.get(keyword, ())]
        for each in [*inner, targets.find(schema.get("$ref", ""))]:
            if isinstance(each, dict) and id(each) not in seen:
                seen.add(id(each))
                found.append(each)
