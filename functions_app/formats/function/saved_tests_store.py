"""Reads a saved test's `store`, which says what `air.store` holds before the call or must hold after it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from functions_app.airscript.surface import STORE_SCOPES
from functions_app.formats.yaml.source import YamlSource, shown
from functions_app.formats.yaml.tree import Node
from functions_app.formats.yaml.values import json_value, read_switch
from functions_app.json_types import Json, JsonObject

_FORMS = "store must be key: value lines, or a list of entries such as {key: count, value: 3, scope: caller}."
_NOT_IN_A_LIST = (
    "This looks like an entry, and those go in a list: start each with a dash, "
    "as in - {key: count, value: 3, scope: caller}."
)


@dataclass(frozen=True)
class StoreEntry:
    """One key of the store, as a test describes it."""

    key: str
    # Under `expect`, None stands for no value or, in a secret entry, for any.
    value: Json
    # None stands for whichever scope the function uses.
    scope: str | None = None
    secret: bool = False


def read_store(
    source: YamlSource, node: Node | None, *, has_caller: bool, is_expected: bool = False
) -> tuple[StoreEntry, ...]:
    """Reads a mapping of keys to values, or a list of entries, which can also give a secret."""
    if node is None or node.is_null:
        return ()
    if isinstance(node.value, str):
        source.report(node, "wrong_type", _FORMS)
        return ()
    if isinstance(node.value, dict):
        found = _in_mapping(source, node, node.value, is_expected=is_expected)
    else:
        found = _in_list(source, node.value, is_expected=is_expected)
    entries: dict[tuple[str, str | None], StoreEntry] = {}
    for item, entry in found:
        if entry.scope == "caller" and not has_caller:
            source.report(item, "missing_field", "The scope caller needs a caller. Add one to this test.")
        if (entry.key, entry.scope) in entries:
            source.report(item, "duplicate_key", f"store has the key {shown(entry.key)} twice. Remove one.")
        entries[entry.key, entry.scope] = entry
    return tuple(entries.values())


def store_field(entries: Sequence[StoreEntry], *, is_expected: bool = False) -> Json:
    """Gives the entries as a tests file has them, in the simpler form if that says it all."""
    mapping = {entry.key: entry.value for entry in entries}
    if _is_lone_entry(mapping) or not all(_fits_mapping(entry, is_expected) for entry in entries):
        return [_entry_fields(entry) for entry in entries]
    return mapping


def _fits_mapping(entry: StoreEntry, is_expected: bool) -> bool:
    """Says whether `key: value` would be read back as this entry."""
    if entry.scope or entry.secret or _is_keyless_entry(entry.value):
        return False
    if entry.value is None:
        return is_expected
    return not (entry.key in STORE_SCOPES and isinstance(entry.value, dict))


def _in_mapping(
    source: YamlSource, node: Node, fields: dict[str, Node], *, is_expected: bool
) -> Iterator[tuple[Node, StoreEntry]]:
    """Reads `key: value` lines, also those under a scope's name. In them, null stands for no value."""
    if _is_lone_entry(fields):
        source.report(node, "wrong_type", _NOT_IN_A_LIST)
    lines: list[tuple[str | None, str, Node]] = []
    for name, item in fields.items():
        if name in STORE_SCOPES and isinstance(item.value, dict):
            lines += [(name, key, value) for key, value in item.value.items()]
        else:
            lines.append((None, name, item))
    for scope, key, item in lines:
        if _is_keyless_entry(item.value):
            source.report(item, "wrong_type", _NOT_IN_A_LIST)
        if is_expected or not item.is_null:
            yield item, StoreEntry(key, json_value(item), scope)


def _is_lone_entry(value: object) -> bool:
    """Says whether a whole `store` is an entry that lacks its dash."""
    return isinstance(value, dict) and {"key", "value"} <= value.keys() <= {"key", "value", "scope", "secret"}


def _is_keyless_entry(value: object) -> bool:
    """Says whether a key's value is the rest of an entry, as in `count: {value: 3, scope: caller}`."""
    return isinstance(value, dict) and {"value"} < value.keys() <= {"value", "scope", "secret"}


def _in_list(
    source: YamlSource, items: list[Node], *, is_expected: bool
) -> Iterator[tuple[Node, StoreEntry]]:
    for item in items:
        entry = _entry(source, item, is_expected=is_expected)
        if entry is not None:
            yield item, entry


def _entry(source: YamlSource, node: Node, *, is_expected: bool) -> StoreEntry | None:
    if not isinstance(node.value, dict) or "key" not in node.value:
        source.report(node, "wrong_type", _FORMS)
        return None
    fields = node.value
    secret = read_switch(source, fields.get("secret"), "secret") is True
    if secret and is_expected:
        source.check_fields(node, "This entry", ["key"], ["value", "scope", "secret"])
    else:
        source.check_fields(node, "This entry", ["key", "value"], ["scope", "secret"])
    key = source.text_of(fields["key"], "key") or ""
    scope = source.choice_of(fields.get("scope"), "An entry's scope", STORE_SCOPES, "wrong_type")
    if secret:
        return StoreEntry(key, source.text_of(fields.get("value"), "A secret's value"), scope, secret=True)
    if "value" not in fields:
        return None
    return StoreEntry(key, json_value(fields["value"]), scope)


def _entry_fields(entry: StoreEntry) -> JsonObject:
    fields: JsonObject = {"key": entry.key}
    if entry.value is not None or not entry.secret:
        fields["value"] = entry.value
    if entry.scope:
        fields["scope"] = entry.scope
    if entry.secret:
        fields["secret"] = True
    return fields
