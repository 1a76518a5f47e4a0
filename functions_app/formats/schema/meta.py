"""JSON Schema 2020-12's own schema, which says what each keyword may hold.

It is published as seven vocabularies that refer to each other. Following those references for each part of a
schema takes most of a check's time, so here they are joined into one schema.
"""

from urllib.parse import urljoin

from jsonschema import Draft202012Validator
from jsonschema_specifications import REGISTRY

from functions_app.json_types import Json, JsonObject

_PUBLISHED: Json = Draft202012Validator.META_SCHEMA
_VOCABULARIES = [REGISTRY.contents(urljoin(_PUBLISHED["$id"], part["$ref"])) for part in _PUBLISHED["allOf"]]
# No two vocabularies define the same name.
_DEFINITIONS = {name: rule for each in _VOCABULARIES for name, rule in each.get("$defs", {}).items()}


def keyword_rules(for_inner_schemas: Json) -> JsonObject:
    """Gives the schema of each keyword's value. `for_inner_schemas` stands wherever that holds a schema."""
    rules = {}
    for vocabulary in [*_VOCABULARIES, _PUBLISHED]:
        for keyword, rule in vocabulary["properties"].items():
            rules[keyword] = _inlined(rule, for_inner_schemas)
    return rules


def _inlined(rule: Json, for_inner_schemas: Json) -> Json:
    if isinstance(rule, list):
        return [_inlined(item, for_inner_schemas) for item in rule]
    if not isinstance(rule, dict):
        return rule
    if "$dynamicRef" in rule:
        return for_inner_schemas
    own = {key: _inlined(value, for_inner_schemas) for key, value in rule.items() if key != "$ref"}
    if "$ref" not in rule:
        return own
    name = rule["$ref"].rpartition("/")[2]
    return _inlined(_DEFINITIONS[name], for_inner_schemas) | own


META = Draft202012Validator({"type": _PUBLISHED["type"], "properties": keyword_rules({"$ref": "#"})})
