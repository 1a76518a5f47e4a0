"""Holds JSON to the types of a voice platform's SDK. Standard input is a list of [MODULE:TYPE, value]."""

import json
import pkgutil
import sys

from pydantic import BaseModel, TypeAdapter


def unknown_fields(value):
    """The SDKs let any further field through, so a misspelt one would pass."""
    if isinstance(value, list):
        return [name for item in value for name in unknown_fields(item)]
    if isinstance(value, BaseModel):
        return [*(value.model_extra or ()), *unknown_fields([inner for _, inner in value])]
    return []


for name, value in json.load(sys.stdin):
    parsed = TypeAdapter(pkgutil.resolve_name(name)).validate_python(value)
    assert not unknown_fields(parsed), (name, unknown_fields(parsed))
