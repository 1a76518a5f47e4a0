"""Puts a function's `parameters` into the form that every provider takes."""

import json
from collections.abc import Iterator

from functions_app.formats.providers.rules import ROOT_RULES
from functions_app.formats.schema.references import map_children
from functions_app.formats.schema.structure import Schema, Targets, as_object, either, types_of, without
from functions_app.json_types import Json

# The console reads every schema as draft 2020-12, and takes no argument from an HTTP header.
_IGNORED = ("$schema", "$id", "x-mcp-header")


def in_common_form(root: Schema) -> Schema:
    """Rewrites a schema that has plain references. Whatever fits `root` also fits the result."""
    mended: Schema = _mend_part(_flatten(root))
    return {**mended, "properties": mended.get("properties", {})}


def must_also_fit(subject: str, rules: Schema) -> str:
    """Quotes rules that a provider does not take, as a sentence for a description."""
    return f"{subject} must also fit this JSON Schema: {json.dumps(rules, ensure_ascii=False)}"


def _mend_part(schema: Json) -> Json:
    if not isinstance(schema, dict):
        return schema
    mended = map_children(without(schema, *_IGNORED), _mend_part)
    if "array" in types_of(mended):
        items: Json = mended.get("items", mended.get("unevaluatedItems", True))
        mended["items"] = as_object(items)
    if "properties" in mended:
        mended["properties"] = {name: as_object(argument) for name, argument in mended["properties"].items()}
    if "$ref" in mended and len(mended) > 1 and "anyOf" not in mended:
        # OpenAI refuses a reference that has neighbours, even a description.
        mended["anyOf"] = [{"$ref": mended.pop("$ref")}]
    return mended


def _flatten(root: Schema) -> Schema:
    """Makes one object with the arguments of all branches. The rule that joins them becomes a description."""
    rules = {key: root[key] for key in ROOT_RULES if key in root}
    if not rules:
        return root
    flat = without(root, *rules)
    targets = Targets(root)
    flat["properties"] = _all_properties(root, targets)
    required: list[str] = []
    for branch in _branches(root, targets, ("allOf",)):
        required += branch.get("required", ())
    if required:
        flat["required"] = list(dict.fromkeys(required))
    rule = must_also_fit("The arguments", rules)
    flat["description"] = f"{root.get('description', '')} {rule}".lstrip()
    return flat


def _all_properties(root: Schema, targets: Targets) -> Schema:
    # Each argument's schemas are keyed by their text, so that equal ones count once.
    forms_by_name: dict[str, dict[str, Json]] = {}
    for branch in _branches(root, targets, ("allOf", "anyOf", "oneOf")):
        for name, schema in branch.get("properties", {}).items():
            forms = forms_by_name.setdefault(name, {})
            forms[json.dumps(schema)] = schema
    lifted = {name: either(list(forms.values())) for name, forms in forms_by_name.items()}
    return {**lifted, **root.get("properties", {})}


def _branches(root: Schema, targets: Targets, keywords: tuple[str, ...]) -> Iterator[Schema]:
    """Yields `root`, and what it refers to or lists under `keywords`, however indirectly.

    Unlike `structure.branches`, it goes in the order of `keywords`, which decides that of the arguments.
    """
    found = [root]
    seen = {id(root)}
    for schema in found:
        yield schema
        inner = []
        for keyword in keywords:
            inner += schema.get(keyword, ())
        inner.append(targets.find(schema.get("$ref", "")))
        for branch in inner:
            if isinstance(branch, dict) and id(branch) not in seen:
                seen.add(id(branch))
                found.append(branch)
