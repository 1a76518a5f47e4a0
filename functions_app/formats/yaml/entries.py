"""Writes YAML: a value in our normal form, and one more entry for a file that someone typed."""

from collections.abc import Mapping
from textwrap import indent

import yaml

from functions_app.formats.yaml.source import YamlSource
from functions_app.formats.yaml.tree import Node
from functions_app.json_types import Json

_NEVER_WRAP = 2**30


class _Dumper(yaml.SafeDumper):
    """Writes no anchors, and indents a list under its key."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _represent_text(dumper: _Dumper, text: str) -> yaml.Node:
    # Only double quotes carry every character, and bare curly quotes would be read as a slip.
    needs_quotes = not text.isprintable() or text.startswith(("\u201c", "\u201e", "\u2018"))
    style = '"' if needs_quotes else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Dumper.add_representer(str, _represent_text)


def dump_yaml(value: object, *, inline: bool = False) -> str:
    """Writes a value in our normal form or, with `inline`, on one line between brackets."""
    return yaml.dump(
        value,
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        width=_NEVER_WRAP,
        default_flow_style=inline,
    )


def append_entry(text: str, entry: Mapping[str, Json]) -> str:
    """Adds an entry to the end of a file's list, and leaves what is there as typed.

    A file that is no list gets the entry at its end, and stays faulty.
    """
    source = YamlSource(text, file="")
    text = source.text
    root = source.root
    block = dump_yaml([dict(entry)])
    if root is None or not isinstance(root.value, list):
        return _ended(text) + block
    if root.bare:
        return _ended(text[: root.end]) + indent(block, _margin(text, root.value[0])) + text[root.end :]
    if root.value:
        at = root.value[-1].end
        return f"{text[:at]}, {dump_yaml(dict(entry), inline=True).strip()}{text[at:]}"
    return _replace_empty_list(text, root, block)


def _margin(text: str, item: Node) -> str:
    """Gives what stands before the dash of a list's first item."""
    for line in text[: item.start].split("\n"):
        words = line.split()
        if words and words[0] == "-":
            return line.partition("-")[0]
    return ""


def _replace_empty_list(text: str, empty: Node, block: str) -> str:
    """Puts an entry in the place of []. Comments inside the brackets, and after them, stay above it."""
    inside = text[empty.start : empty.end].partition("[")[2].removesuffix("]")
    rest_of_line, _, below = text[empty.end :].partition("\n")
    above = text[: empty.start].rstrip(" ")
    comments = (inside + rest_of_line).strip()
    return _ended(above) + _ended(comments) + block + below


def _ended(text: str) -> str:
    """Ends the last line, if there is one."""
    if not text or text.endswith("\n"):
        return text
    return text + "\n"
