"""The settings at the top of a Markdown file: YAML between lines of ---, or TOML between lines of +++."""

import re
import tomllib
from typing import NamedTuple

import yaml

LONGEST = 20_000
MAX_TITLE = 200

_YAML_BLOCK = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_TOML_BLOCK = re.compile(r"\s*\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$", re.DOTALL | re.MULTILINE)
_TITLE_LINE = re.compile(r"""^["']?title["']?[ \t]*[:=](.*)""", re.IGNORECASE | re.MULTILINE)
# In lower case, unlike the "Monday:" of a list of opening hours.
_KEY = re.compile(r"^[a-z_][\w.-]*[ \t]*[:=](?!//)", re.MULTILINE)
# A line that is no key, list item, table, comment or continuation.
_PROSE = re.compile(r"""^(?![\w"'.-]+[ \t]*[:=])\w""", re.MULTILINE)


class Parts(NamedTuple):
    # Blank if there is no front matter, or it has no title.
    title: str
    body: str


def split_front_matter(text: str) -> Parts:
    """Gives the front matter's title, and the text after it. Front matter need not be valid to count."""
    start = text[:LONGEST]
    block = _YAML_BLOCK.match(start) or _TOML_BLOCK.match(start)
    if block is None or not _holds_settings(block[1]):
        return Parts("", text)
    title = _title(block[1], is_toml=block.re is _TOML_BLOCK)
    return Parts(" ".join(title.split())[:MAX_TITLE].strip(), text[block.end() :])


def _holds_settings(block: str) -> bool:
    """Tells settings from the text between two rules. In doubt it is text, which then is not lost."""
    if not block.strip():
        return True
    has_title = bool(_TITLE_LINE.search(block))
    if _PROSE.search(block):
        # A slip in a line of settings, unless there are paragraphs.
        return has_title and "\n\n" not in block.strip()
    if block.startswith("\n"):
        return has_title
    return has_title or bool(_KEY.search(block))


def _title(block: str, *, is_toml: bool) -> str:
    try:
        settings = _parse(block, is_toml=is_toml)
    except (yaml.YAMLError, ValueError, RecursionError):
        settings = None
    if not isinstance(settings, dict):
        return _title_as_typed(block)
    for key, value in settings.items():
        if key.lower() == "title" and isinstance(value, str):
            return value
    return _title_as_typed(block)


def _parse(block: str, *, is_toml: bool) -> object:
    if is_toml:
        return tomllib.loads(block)
    # This loader makes only text, lists and dicts, so the titles "No" and "2026.10" stay as they are.
    return yaml.load(block, Loader=yaml.BaseLoader)


def _title_as_typed(block: str) -> str:
    line = _TITLE_LINE.search(block)
    if line is None:
        return ""
    return line[1].strip().lstrip(">|").strip("\"'")
