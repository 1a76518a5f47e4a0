"""Reads the JSON that a model sends, and refuses values that no schema could make safe to handle."""

import json
import sys
from collections.abc import Iterable

from functions_app.formats.schema.json_source import SURROGATE, JsonPath
from functions_app.formats.schema.structure import shorten
from functions_app.json_types import Json
from functions_app.limits import limits

MOST_VALUES = 50_000


class InvalidArguments(Exception):
    """Arguments that a function does not take. The text tells the model what to correct."""


def parse(text: str, path: JsonPath = ()) -> Json:
    """Reads the JSON text that stands at `path`. Bad syntax is left to the caller, as a JSONDecodeError."""
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise InvalidArguments("A number in the arguments has too many digits.") from None
    except RecursionError:
        message = f"{subject(path)} is nested more than {limits().nesting} levels deep."
        raise InvalidArguments(message) from None


def plain_values(root: Json, at: JsonPath = ()) -> list[tuple[JsonPath, Json]]:
    """Lists `root` and every value in it with its path. Raises InvalidArguments if one is no plain JSON."""
    found: list[tuple[JsonPath, Json]] = [(at, root)]
    # The list grows as it is walked.
    for path, value in found:
        if fault := _fault(value, len(path)):
            raise InvalidArguments(f"{subject(path)} {fault}.")
        if not isinstance(value, dict | list):
            continue
        if len(found) + len(value) > MOST_VALUES:
            raise InvalidArguments(f"The arguments hold more than {MOST_VALUES} values. Send fewer.")
        members = value.items() if isinstance(value, dict) else enumerate(value)
        for key, member in members:
            found.append(((*path, key), member))
    return found


def _fault(value: object, depth: int) -> str | None:
    """Says why the value itself is no plain JSON, if it is not. Its members are not looked at."""
    if isinstance(value, str):
        if SURROGATE.search(value):
            return "holds half of a character (a lone surrogate)"
    elif isinstance(value, int | float):
        # Unlike math.isfinite, this also answers for an integer that is too big for a float.
        is_finite = abs(value) <= sys.float_info.max
        if not is_finite:
            return "must be a finite number"
    elif isinstance(value, dict | list):
        if isinstance(value, dict) and _has_bad_key(value):
            return "has a key that is not valid text"
        if depth >= limits().nesting:
            return f"is nested more than {limits().nesting} levels deep"
    elif value is not None:
        return "is not a JSON value"
    return None


def _has_bad_key(keys: Iterable[object]) -> bool:
    return any(not isinstance(key, str) or SURROGATE.search(key) for key in keys)


def subject(path: Iterable[str | int]) -> str:
    """Names the value at `path` for the start of a sentence: Argument `lines[0].price`."""
    name = ""
    for step in path:
        if isinstance(step, int):
            name += f"[{step}]"
        else:
            name += f".{step}"
    if not name:
        return "The arguments object"
    return f"Argument `{shorten(name[1:])}`"
