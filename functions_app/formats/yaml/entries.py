"""Writes YAML: a value in our normal form, and one more entry for a file that someone typed."""

from collections.abc import Mapping
from textwrap import indent
from typing import Any

import yaml

from functions_app.formats.yaml.source import YamlSource
from functions_app.formats.yaml.tree import Node

_NEVER_WRAP = 2**30


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _represent_text(dumper: _Dumper, text: str) -> yaml.Node:
    # Only double quotes carry every character, and bare curly quotes would be read as a slip.
    needs_quotes = not text.isprintable() or text.startswith(("\u201c", "\u201e", "\u2018"))
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style='"' if needs_quotes else None)


_Dumper.add_representer(str, _represent_text)


def dump_yaml(value: object, *, inline: bool = False) -> str:
    return yaml.dump(
        value,
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        width=_NEVER_WRAP,
        default_flow_style=inline,
    )


def append_entry(text: str, entry: Mapping[str, Any]) -> str:
    """Leaves what is there as typed. A file that is no list gets the entry at its end, and stays faulty."""
    source = YamlSource(text, file="")
    text, root, block = source.text, source.root, dump_yaml([dict(entry)])
    if root is None or not isinstance(root.value, list):
        return _ended(text) + block
    if root.bare:
        return _ended(text[: root.end]) + indent(block, _margin(text, root.value[0])) + text[root.end :]
    if root.value:
        at = root.value[-1].end
        return f"{text[:at]}, {dump_yaml(dict(entry), inline=True).strip()}{text[at:]}"
    return _replace_empty_list(text, root, block)


def _margin(text: str, item: Node) -> str:
    """What stands before the dash of a list's first item."""
    dashed = (line for line in text[: item.start].split("\n") if line.strip().split()[:1] == ["-"])
    return next(dashed, "").partition("-")[0]


def _replace_empty_list(text: str, empty: Node, block: str) -> str:
    """Comments inside the brackets, and after them, stay above the entry."""
    inside = text[empty.start : empty.end].partition("[")[2].removesuffix("]")
    rest_of_line, _, below = text[empty.end :].partition("\n")
    return _ended(text[: empty.start].rstrip(" ")) + _ended((inside + rest_of_line).strip()) + block + below


def _ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"
