"""Fills a call's arguments into the `{name}` places of a URL's path. No value can leave its place."""

import re
from collections.abc import Collection, Mapping
from urllib.parse import quote, unquote

from functions_app.failures import CallFailure

_AROUND_PATH = re.compile(r"([^/?#]*(?://[^/?#]*)?)([^?#]*)(.*)", re.DOTALL)
# Not ${name} or {{name}}, which are how people write a variable.
_PLACE = re.compile(r"(?<![${])\{(\w+)\}(?!\})")
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")


def split_at_path(url: str) -> tuple[str, str, str]:
    """Gives a URL as typed in three parts: what is before its path, the path, and what follows."""
    match = _AROUND_PATH.match(url)
    assert match is not None
    return match[1], match[2], match[3]


def names_in_path(url: str, arguments: Collection[str]) -> set[str]:
    """Names those of the arguments that have a place in the URL's path."""
    _origin, path, _rest = split_at_path(url)
    return {name for name in _PLACE.findall(path) if name in arguments}


def fill_path(url: str, texts: Mapping[str, str]) -> str:
    """Puts each text, percent-encoded, where the path names it. Fails if one would change the path."""
    origin, path, rest = split_at_path(url)
    segments = [_fill_segment(segment, texts) for segment in path.split("/")]
    return origin + "/".join(segments) + rest


def _fill_segment(segment: str, texts: Mapping[str, str]) -> str:
    names = [name for name in _PLACE.findall(segment) if name in texts]
    if not names:
        return segment
    for name in names:
        # DELETE /parcels/{number} would become DELETE /parcels/.
        if not texts[name].strip():
            raise _refusal(name, "empty")

    def encoded(place: re.Match[str]) -> str:
        if place[1] not in texts:
            return place[0]
        return quote(texts[place[1]], safe="", errors="replace")

    # A lone % before a place would make an escape of the value's first characters.
    filled = _PLACE.sub(encoded, _STRAY_PERCENT.sub("%25", segment))
    # No encoding helps here: servers read %2E as a dot.
    if unquote(filled) in (".", ".."):
        raise _refusal(names[0], "just . or ..")
    return filled


def _refusal(name: str, fault: str) -> CallFailure:
    message = f"The argument {name} cannot be {fault}, since it is a part of the URL. Nothing was sent."
    return CallFailure("invalid_arguments", message)
