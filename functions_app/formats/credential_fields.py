"""Tells which fields and headers carry credentials, and finds those fields in any text.

It is stricter than `is_secret_name`, since nobody can untick a field: `max_tokens` and `sort_key` are none.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

import re2

from vault.spellings import utf8

# A name may have any start, as in `newPassword` and `aws_secret_access_key`.
_ENDING = (
    "password|passwd|passphrase|secret|client[_-]?assertion|code[_-]?verifier"
    "|(?:access|refresh|auth|api|bearer|session|security|private|[cx]srf|[_.-]id)[_-]?token"
    "|(?:app|bot|client|login|user)[_-]?token"
    "|(?:api|private|secret|access|subscription)[_-]?key"
)
_WHOLE_NAME = "id[_-]?token|token|jwt|pwd|assertion"
_NAME = rf"(?i:[\w.-]*(?:{_ENDING})|{_WHOLE_NAME})"
_FIELD_NAME = re.compile(_NAME, re.ASCII)
_LONGEST_NAME = 100

# Vendors each name their own header, so any that ends like this counts, unless it has an ordinary word.
_CREDENTIAL_HEADER = re.compile(
    "(?:token|key|secret|password|auth|authorization|authentication|assertion|jwt|session|session-?id)$"
)
_ORDINARY_WORD = re.compile(
    "idempoten|page|next|continuation|cursor|sync|partition|sort|cache|surrogate|routing|websocket|public"
    "|dedup|object|project|ratelimit|rate-limit"
)


class Field(NamedTuple):
    """A credential's field, and where its value is in the UTF-8 of a text."""

    name: str
    value: str
    start: int
    end: int
    is_number: bool


def _unescaped(text: str) -> str:
    try:
        return str(json.loads(f'"{text}"', strict=False))
    except ValueError:
        # It was cut short in an escape, or has one of Python's.
        return text


class _Syntax(NamedTuple):
    """One way to write a field. Its pattern has two groups, the name and the value."""

    pattern: str
    decode: Callable[[str], str]


# No value needs its closing quote, since a trace may have cut the text short.
_JSON = _Syntax(rf'"({_NAME})"\s*:\s*"((?:[^"\\]|\\.)*)', _unescaped)
_JSON_NUMBER = _Syntax(rf'"({_NAME})"\s*:\s*(\d[\d.]*)', str)
_JSON_IN_JSON = _Syntax(
    rf'\\"({_NAME})\\+"\s*:\s*\\+"((?:[^"\\]|\\+[^"\\])*)', lambda text: _unescaped(_unescaped(text))
)
_PRINTED_DICT = _Syntax(rf"'({_NAME})'\s*:\s*'((?:[^'\\]|\\.)*)", _unescaped)
_FORM = _Syntax(rf"""(?:^|[?&#;\s"'\[]|\\u0026|%5B)({_NAME})(?:\]|%5D)?=([^&#\s"<>\\]*)""", unquote_plus)
# These names are ordinary elsewhere, and with a short value.
_URL_KEY = _Syntax(r"[?&](key|appid|sig)=([\w%.~+/=-]{20,})", unquote_plus)
_MULTIPART = _Syntax(rf'name="({_NAME})"(?:; filename="[^"\r]*")?(?:\r\n[^\r]+){{0,4}}\r\n\r\n([^\r]*)', str)
_URL_PASSWORD = _Syntax(r""":(?:\\?/){2}[^\s/:@"]*:()([^\s/"?#]+)@""", unquote)
_SYNTAXES = (_JSON, _JSON_NUMBER, _JSON_IN_JSON, _PRINTED_DICT, _FORM, _URL_KEY, _MULTIPART, _URL_PASSWORD)

# RE2, since it takes linear time and lets other threads run meanwhile.
_OPTIONS = re2.Options()
_OPTIONS.encoding = re2.Options.Encoding.LATIN1
_FIELD = re2.compile("|".join(syntax.pattern for syntax in _SYNTAXES).encode(), _OPTIONS)
# `[^N\s]` passes over None, which is all that a run holds of a secret variable.
_NAME_HINT = rf"""(?i:{_ENDING}|{_WHOLE_NAME})(?:\\*["']\s*:\s*[^N\s]|(?:\]|%5D)?=)"""
_URL_PASSWORD_HINT = r":[\\/]+[^\s/]*@"
_HINT = re2.compile(f"{_NAME_HINT}|{_URL_PASSWORD_HINT}|{_URL_KEY.pattern}".encode(), _OPTIONS)


def is_credential_field(name: str) -> bool:
    return len(name) <= _LONGEST_NAME and _FIELD_NAME.fullmatch(name) is not None


def is_credential_header(name: str) -> bool:
    name = name.lower()
    if is_credential_field(name):
        return True
    return bool(_CREDENTIAL_HEADER.search(name)) and not _ORDINARY_WORD.search(name)


def is_saved_token(name: str) -> bool:
    """Says whether a conversation's saved value is a token, which authors name after its API: crm_token."""
    name = name.lower()
    return name.endswith("token") and not _ORDINARY_WORD.search(name)


def may_hold_fields(data: object) -> bool:
    """Says in one quick look whether any text or key in the data could be a credential's field."""
    return _HINT.search(utf8(repr(data))) is not None


def fields_in(text: bytes) -> Iterator[Field]:
    """Finds the credentials in JSON, queries, forms and URLs, wherever in the text those are."""
    if b":" not in text and b"=" not in text:
        return
    for match in _FIELD.finditer(text):
        value_group = match.lastindex
        syntax = _SYNTAXES[value_group // 2 - 1]
        name = match[value_group - 1].decode() or "password"
        value = syntax.decode(match[value_group].decode(errors="replace"))
        start, end = match.span(value_group)
        yield Field(name, value, start, end, is_number=syntax is _JSON_NUMBER)
