"""Makes up the values that a saved test or a replay has where its run has markers."""

import re
from collections.abc import Iterator, Mapping

from functions_app.formats.schema.arguments import InvalidArguments, check_arguments
from functions_app.json_types import Json, JsonObject
from functions_app.runtime.found_credentials import FOUND_MARKER
from functions_app.runtime.records import Recorded
from vault.masking import marker_for, name_in

# By the name in the marker. A number is for an argument that must be one.
MadeUp = Mapping[str, str | int]

# The parts of a trace that came from outside the function.
_RECEIVED = ("response_headers", "response_body", "results")
_LONGEST_DIGITS = 64


def secrets_read_by(run: Recorded) -> list[str]:
    # The log has None for a secret's value.
    return [name for name, value in run.inputs.get("variables", {}).items() if value is None]


def stored_secrets_of(run: Recorded) -> list[str]:
    """Names the secrets that the run put into the store or got from it, as their markers do."""
    return [name_in(entry["value"]) for entry in run.entries("store") if entry.get("secret")]


def made_up_values(run: Recorded, parameters: JsonObject) -> MadeUp:
    """Makes up a value for each secret that the run read or stored, and each credential that it was given.

    A credential that the code itself holds or computes gets none, since a test could not hand it in.
    """
    received = [entry.get(part) for entry in run.trace for part in _RECEIVED]
    received += [entry.get("value") for entry in run.entries("store") if entry["operation"] == "get"]
    given = dict.fromkeys(FOUND_MARKER.findall(str([run.arguments, run.inputs, received])))
    credentials = {
        name_in(marker): _credential(marker, place, run, parameters) for place, marker in enumerate(given)
    }
    secrets = [*secrets_read_by(run), *stored_secrets_of(run)]
    return credentials | {name: _secret(name, run) for name in secrets}


def arguments_with_values(arguments: Json, made_up: MadeUp) -> Json:
    """Does `with_values`, and gives an argument that was a number a number again."""
    filled = with_values(arguments, made_up)
    if isinstance(arguments, dict):
        for name, value in made_up.items():
            filled |= {key: value for key, item in arguments.items() if item == marker_for(name)}
    return filled


def with_values(data: Json, made_up: MadeUp) -> Json:
    """Copies the data, with each made-up value in the place of its marker."""
    if isinstance(data, Mapping):
        return {_text_with_values(key, made_up): with_values(item, made_up) for key, item in data.items()}
    if isinstance(data, list | tuple):
        return [with_values(item, made_up) for item in data]
    if isinstance(data, str):
        return _text_with_values(data, made_up)
    return data


def _text_with_values(text: str, made_up: MadeUp) -> str:
    for name, value in made_up.items():
        text = text.replace(marker_for(name), str(value))
    return text


def _slug(name: str) -> str:
    return re.sub("[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "value"


def _secret(name: str, run: Recorded) -> str:
    """Makes up a value for the secret of that name: a URL, if the run used it as the start of one."""
    is_url = any(entry.get("url", "").startswith(marker_for(name)) for entry in run.trace)
    return made_up_secret(name, is_url=is_url)


def made_up_secret(name: str, *, is_url: bool) -> str:
    if is_url:
        return f"https://{_slug(name)}.example.com/made-up"
    return f"made-up-{_slug(name)}"


def _credential(marker: str, place: int, run: Recorded, parameters: JsonObject) -> str | int:
    """Makes up a value that can stand where the marker does: in an argument, or as a number in JSON."""
    words = f"made-up-{_slug(name_in(marker))}"
    as_number = re.compile(rf'":\s*{re.escape(marker)}')
    if any(as_number.search(entry.get("response_body") or "") for entry in run.trace):
        words = str(100_000 + place)
    if not isinstance(run.arguments, dict):
        return words
    holders = [name for name, value in run.arguments.items() if value == marker]
    for value in (words, *_other_forms(place)):
        if all(_takes(parameters, name, value) for name in holders):
            return value
    return words


def _other_forms(place: int) -> Iterator[str | int]:
    """Yields values for a schema that wants a short password, a PIN or a key of some length."""
    yield f"Made-up{place}!"
    for length in range(4, _LONGEST_DIGITS + 1):
        digits = str(place).rjust(length, "1")
        yield digits
        yield int(digits)


def _takes(parameters: JsonObject, name: str, value: Json) -> bool:
    try:
        check_arguments({**parameters, "required": []}, {name: value})
    except InvalidArguments:
        return False
    return True
