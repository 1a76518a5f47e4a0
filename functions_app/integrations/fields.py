"""Holds what an admin enters for a connection to the provider's fields."""

from collections.abc import Mapping

from functions_app.integrations.provider import Account, Field, Provider, Settings
from functions_app.json_types import Json, JsonObject

LONGEST_TEXT = 500


class BadValue(Exception):
    """A value that a field cannot take. Its text is a sentence for an admin, and quotes no secret."""


def entered(
    provider: Provider, values: Mapping[str, Json], before: Account | None
) -> tuple[JsonObject, dict[str, str]]:
    """Checks what an admin entered, and returns the connection's settings and its credentials.

    A value that is absent or None, or a blank secret, stays as it was `before`.
    """
    names = [field.name for field in provider.fields]
    if values.keys() - names:
        raise BadValue(f"A {provider.label} connection has only these fields: {', '.join(names)}.")
    old_settings = before.settings if before else {}
    settings = {
        field.name: _setting(field, values.get(field.name), old_settings.get(field.name))
        for field in provider.fields
        if field.kind != "secret"
    }
    old_secrets: Mapping[str, str] = {}
    new_address = None
    if before is not None:
        old_secrets = before.credentials or {}
        new_address = _changed_address(provider, old_settings, settings)
    credentials = {
        field.name: _secret(field, values.get(field.name), old_secrets.get(field.name), new_address)
        for field in provider.fields
        if field.kind == "secret"
    }
    return settings, credentials


def chosen(provider: Provider, values: Mapping[str, Json], settings: Settings) -> dict[str, list[int | str]]:
    """Holds each field of choices to what the verified account offers, and returns the ids by field.

    An entered choice that the account lacks is refused. An earlier one that it no longer has is dropped.
    """
    picked = {}
    for field in provider.fields:
        if field.kind != "choices":
            continue
        offered = {str(choice.id): choice for choice in field.choices(settings)}
        wanted = {str(id) for id in settings[field.name]}
        if values.get(field.name) is not None and wanted - offered.keys():
            listed = "; ".join(f"{id} ({choice.label})" for id, choice in offered.items()) or "none"
            raise BadValue(f"{_named(field)} can hold only what this {provider.label} account has: {listed}.")
        picked[field.name] = [choice.id for id, choice in offered.items() if id in wanted]
    return picked


def _changed_address(provider: Provider, old: Settings, new: Settings) -> Field | None:
    """Finds a field that says where the secrets are sent, and that has another value than before."""
    for field in provider.fields:
        if field.is_address and new[field.name] != old.get(field.name):
            return field
    return None


def _setting(field: Field, given: Json, old: Json) -> Json:
    value = old if given is None else given
    if field.kind == "flag":
        _require(field, isinstance(value, bool | None), "must be true or false.")
        return bool(value)
    if field.kind == "choices":
        return _ids(field, value)
    return _text(field, value)


def _ids(field: Field, value: Json) -> list[int | str]:
    if value is None:
        return []
    is_ids = isinstance(value, list) and all(type(id) in (int, str) for id in value)
    _require(field, is_ids, "must be a list of ids.")
    return list(value)


def _secret(field: Field, given: Json, old: str | None, new_address: Field | None) -> str:
    if old and given in (None, ""):
        if new_address:
            raise BadValue(f"{_named(field)} must be entered again when the {new_address.label} changes.")
        return old
    secret = _text(field, given)
    _require(field, secret.isascii(), "holds a character that cannot be part of it. Copy it again.")
    return secret


def _text(field: Field, value: Json) -> str:
    if value is None:
        value = ""
    _require(field, isinstance(value, str), "must be text.")
    text: str = value.strip()
    if not text:
        _require(field, not field.required, "is needed.")
        return ""
    _require(field, len(text) <= LONGEST_TEXT, f"can have at most {LONGEST_TEXT} characters.")
    try:
        text = field.clean(text)
    except ValueError as problem:
        raise BadValue(f"{_named(field)} {problem}") from None
    _require(field, text.isprintable(), "holds a line break or an invisible character. Copy it again.")
    return text


def _require(field: Field, holds: bool, otherwise: str) -> None:
    if not holds:
        raise BadValue(f"{_named(field)} {otherwise}")


def _named(field: Field) -> str:
    """Names a field by its label and its key, so that one message suits both the page and the API."""
    return f"{field.label} ({field.name})"
