"""Holds what an admin enters for a connection to the provider's fields."""

from collections.abc import Mapping
from typing import Any

from functions_app.integrations.provider import Account, Field, Provider, Settings

LONGEST_TEXT = 500


class BadValue(Exception):
    """Its text is a sentence for an admin, and quotes no secret."""


def entered(
    provider: Provider, values: Mapping[str, Any], before: Account | None
) -> tuple[dict[str, Any], dict[str, str]]:
    """The settings and the credentials. A value that is absent or None, or a blank secret, is kept."""
    names = [field.name for field in provider.fields]
    if values.keys() - names:
        raise BadValue(f"A {provider.label} connection has only these fields: {', '.join(names)}.")
    kept = before.settings if before else {}
    settings = {
        field.name: _value(field, values.get(field.name), kept.get(field.name))
        for field in provider.fields
        if field.kind != "secret"
    }
    secrets = dict(before.credentials or {}) if before else {}
    moved = [f for f in provider.fields if f.is_address and before and settings[f.name] != kept.get(f.name)]
    return settings, {
        field.name: _secret(field, values.get(field.name), secrets.get(field.name), moved)
        for field in provider.fields
        if field.kind == "secret"
    }


def chosen(provider: Provider, values: Mapping[str, Any], settings: Settings) -> dict[str, list[int | str]]:
    """The choices, held to what the verified account offers. Kept ones that it no longer has are dropped."""
    picked = {}
    for field in (field for field in provider.fields if field.kind == "choices"):
        offered = {str(choice.id): choice for choice in field.choices(settings)}
        wanted = [str(each) for each in settings[field.name]]
        if values.get(field.name) is not None and set(wanted) - offered.keys():
            there = "; ".join(f"{id} ({choice.label})" for id, choice in offered.items()) or "none"
            raise BadValue(f"{_named(field)} can hold only what this {provider.label} account has: {there}.")
        picked[field.name] = [choice.id for id, choice in offered.items() if id in wanted]
    return picked


def _value(field: Field, given: Any, kept: Any) -> Any:
    value = kept if given is None else given
    if field.kind == "flag":
        _require(field, isinstance(value, bool | None), "must be true or false.")
        return bool(value)
    if field.kind == "choices":
        value = [] if value is None else value
        is_ids = isinstance(value, list) and all(type(each) in (int, str) for each in value)
        _require(field, is_ids, "must be a list of ids.")
        return value
    return _text(field, "" if value is None else value)


def _secret(field: Field, given: Any, kept: str | None, moved: list[Field]) -> str:
    if kept and (given is None or given == ""):
        if moved:
            raise BadValue(f"{_named(field)} must be entered again when the {moved[0].label} changes.")
        return kept
    secret = _text(field, "" if given is None else given)
    _require(field, secret.isascii(), "holds a character that cannot be part of it. Copy it again.")
    return secret


def _text(field: Field, value: Any) -> str:
    _require(field, isinstance(value, str), "must be text.")
    text: str = value.strip()
    _require(field, bool(text) or not field.required, "is needed.")
    _require(field, len(text) <= LONGEST_TEXT, f"can have at most {LONGEST_TEXT} characters.")
    try:
        text = text and field.clean(text)
    except ValueError as problem:
        raise BadValue(f"{_named(field)} {problem}") from None
    _require(field, text.isprintable(), "holds a line break or an invisible character. Copy it again.")
    return text


def _require(field: Field, holds: bool, otherwise: str) -> None:
    if not holds:
        raise BadValue(f"{_named(field)} {otherwise}")


def _named(field: Field) -> str:
    """For the page and the API alike."""
    return f"{field.label} ({field.name})"
