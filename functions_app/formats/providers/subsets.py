"""Cuts a schema down to the part of JSON Schema that a voice platform takes.

What the platform cannot carry is quoted in a description, where the model still reads it.
"""

import re
from dataclasses import replace

from functions_app.formats.function.definition import Definition
from functions_app.formats.providers.common_form import must_also_fit
from functions_app.formats.providers.rules import Subset
from functions_app.formats.providers.single_type import as_single_type
from functions_app.formats.schema.references import DEFINITIONS, map_children
from functions_app.formats.schema.structure import Schema, Targets, as_object, types_of, without
from functions_app.json_types import Json

_SCALARS = ("string", "number", "integer", "boolean")
# Keywords that would tell a model nothing.
_NOT_WORTH_QUOTING = ("title", "$comment", "$anchor", "$dynamicAnchor", "nullable")
# Nor would these, with these values: a model adds no properties of its own accord.
_SAYS_NOTHING: Schema = {"additionalProperties": False, "properties": {}, "items": {}, "required": []}
_TEMPLATE_START = re.compile(r"\{(?=[{%])")


def as_plain_text(text: str) -> str:
    """Puts a space into each `{{` and `{%`, where a platform would look for one of its variables."""
    return _TEMPLATE_START.sub("{ ", text)


def in_subset(tool: Definition, subset: Subset) -> Definition:
    """Fits a tool whose schema is in the common form. The top keeps only its properties and `required`."""
    root = tool.parameters
    parameters = _Cutter(root, subset).object(root)
    rest = _worth_quoting(without(root, *parameters, "required", "description"))
    sentences = [tool.description, root.get("description", "")]
    if rest:
        sentences.append(must_also_fit("The arguments", rest))
    return replace(tool, description=_joined(sentences), parameters=parameters, strict=False)


class _Cutter:
    def __init__(self, root: Schema, subset: Subset) -> None:
        self.targets = Targets(root)
        self.subset = subset

    def object(self, schema: Schema) -> Schema:
        """Gives an object's type, its fitted properties and those of them that are required."""
        required = schema.get("required", [])
        # A platform wants every required name among the properties.
        given = schema.get("properties", {})
        properties = given | {name: {} for name in required if name not in given}
        fitted = {name: self._part(part, name, name in required) for name, part in properties.items()}
        if required:
            return {"type": "object", "properties": fitted, "required": required}
        return {"type": "object", "properties": fitted}

    def _part(self, schema: Schema | bool, name: str, is_required: bool) -> Schema:
        if self.subset.keywords is None:
            return as_object(self._without_references(schema))
        single, may_be_null = as_single_type(as_object(schema), self.targets)
        kept = self._carried(single)
        sentences = [single.get("description", "")]
        if self.subset.needs_descriptions and not sentences[0].strip():
            sentences = [single.get("title", "").strip() or name]
        if kept["type"] != single["type"]:
            sentences.append(f"Write this {single['type']} as JSON text.")
        rest = _worth_quoting(without(single, *kept, "description"))
        if rest:
            sentences.append(must_also_fit("It", rest))
        # An optional argument can be left out instead.
        if may_be_null and is_required:
            sentences.append("May be null.")
            if self.subset.allows_null and kept["type"] in _SCALARS:
                kept["type"] = [kept["type"], "null"]
        description = _joined(sentences)
        if description:
            kept["description"] = description
        return kept

    def _carried(self, schema: Schema) -> Schema:
        """Gives as much of a schema with one type as the platform takes, without its description."""
        if self._needs_json_text(schema):
            # The console reads such text as the list or object that it stands for.
            return {"type": "string"}
        if schema["type"] == "array":
            items = self._part(schema.get("items", {}), "One item.", is_required=False)
            return {"type": "array", "items": items}
        if schema["type"] == "object":
            return self.object(schema)
        return {key: value for key, value in schema.items() if self._takes(key, schema)}

    def _needs_json_text(self, schema: Schema) -> bool:
        """Says whether the platform's own form of a list or object would keep the model from filling it."""
        if schema["type"] == "array":
            return "prefixItems" in schema or "$ref" in schema
        if schema["type"] == "object":
            return not schema.get("properties") and not self.subset.allows_free_objects
        return False

    def _takes(self, keyword: str, schema: Schema) -> bool:
        """Says whether the platform takes this keyword of a scalar, with the value that it has."""
        if keyword == "type":
            return True
        if schema["type"] != "string" or keyword not in (self.subset.keywords or ()):
            return False
        if keyword == "format":
            return schema["format"] in self.subset.formats
        if keyword == "enum":
            return {type(value) for value in schema["enum"]} == {str}
        return True

    def _without_references(self, schema: Json) -> Json:
        """Keeps every keyword but `$ref`, whose target is quoted in the tool's description."""
        if not isinstance(schema, dict):
            return schema
        kept = map_children(without(schema, "$ref", *DEFINITIONS), self._without_references)
        sentences = [schema.get("description", "")]
        if "$ref" in schema:
            target = as_object(self.targets.find(schema["$ref"]) or {})
            if "object" in types_of(target):
                kept.setdefault("type", target["type"])
            sentences.append(must_also_fit("It", {"$ref": schema["$ref"]}))
        if any(sentences):
            kept["description"] = _joined(sentences)
        return kept


def _worth_quoting(rest: Schema) -> Schema:
    pointless = [key for key, value in _SAYS_NOTHING.items() if rest.get(key) == value]
    return without(rest, *pointless, *_NOT_WORTH_QUOTING)


def _joined(sentences: list[str]) -> str:
    return as_plain_text("\n".join(sentence for sentence in sentences if sentence))
