"""The two ways to allow null: as one of a schema's types, or as an alternative under `anyOf`."""

from functions_app.formats.schema.structure import (
    IN_PLACE,
    REFERENCES,
    Schema,
    type_value,
    types_besides_null,
    types_of,
    without,
)

# The keywords besides "type" and "enum" that can refuse null.
_REFUSING_NULL = {"const", *REFERENCES, *IN_PLACE} - {"dependentSchemas", "dependencies"}
# What a schema keeps in place when its rules become one alternative of an "anyOf".
_STAYING_OUTSIDE = ("title", "description", "default", "examples", "$defs", "definitions")


def or_null(schema: Schema | bool) -> Schema:
    """Gives a schema that takes null too, in its `type` where that is enough, and without `nullable`."""
    if isinstance(schema, bool):
        return {"anyOf": [schema, {"type": "null"}]}
    schema = without(schema, "nullable")
    if schema.keys() & {"type", "enum", *_REFUSING_NULL} == {"anyOf"}:
        others = [each for each in schema["anyOf"] if each != {"type": "null"}]
        return {**schema, "anyOf": [*others, {"type": "null"}]}
    if "type" not in schema or schema.keys() & _REFUSING_NULL:
        return _beside_null(schema)
    mended = {**schema, "type": list(dict.fromkeys([*types_of(schema), "null"]))}
    if isinstance(schema.get("enum"), list) and None not in schema["enum"]:
        mended["enum"] = [*schema["enum"], None]
    return mended


def _beside_null(schema: Schema) -> Schema:
    outside = {key: schema[key] for key in _STAYING_OUTSIDE if key in schema}
    return {"anyOf": [without(schema, *outside), {"type": "null"}], **outside}


def with_null_as_type(schema: Schema) -> Schema:
    """Rewrites `anyOf: [X, null]` as X with null among its types. Any other schema comes back itself.

    The schema need not have been checked.
    """
    alternatives = schema.get("anyOf")
    if not isinstance(alternatives, list) or len(alternatives) != 2:
        return schema
    others = [each for each in alternatives if each != {"type": "null"}]
    if len(others) != 1 or not isinstance(others[0], dict):
        return schema
    inner, outside = others[0], without(schema, "anyOf")
    if not types_besides_null(inner) or inner.keys() & {*_REFUSING_NULL, *outside}:
        return schema
    if not outside.keys() <= set(_STAYING_OUTSIDE):
        return schema
    return or_null(inner) | outside


def with_null_as_alternative(schema: Schema) -> Schema:
    """Undoes `with_null_as_type`. A schema without null among its types comes back itself."""
    if "null" not in types_of(schema):
        return schema
    inner: Schema = {**schema, "type": type_value(types_besides_null(schema))}
    if isinstance(schema.get("enum"), list):
        inner["enum"] = [choice for choice in schema["enum"] if choice is not None]
    return _beside_null(inner)
