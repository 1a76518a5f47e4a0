"""Finds a key, or a variable meant to hold one, in a URL or a header. Both belong in `auth`."""

import re
from urllib.parse import parse_qsl

from functions_app.airscript.credentials import is_secret_name, looks_like_credential
from functions_app.formats.functions_yaml.auth import TEMPLATE, auth_fields, can_carry_a_key, variable_in
from functions_app.formats.yaml.source import YamlSource
from functions_app.formats.yaml.syntax import quoted
from functions_app.formats.yaml.tree import Node
from functions_app.operations.custom import Auth, is_credential_header, is_sign_in_header

# Narrower than for a header, since a query often has such as project_key and page_token.
_KEY_PARAMETER = re.compile(
    r"(?:x-)?(?:api|access|app|auth|client|hapi|private|secret|subscription)?[_-]?(?:key|token|secret|password)"
    r"|appid|auth",
    re.IGNORECASE,
)
# Not a name such as api_key, which two APIs would come to share.
_ANY_NAME = "NAME"
_SCHEME = re.compile(r"(?:bearer|basic|token|apikey|bot) ", re.IGNORECASE)
_READABLE = "This looks like a credential, and viewers can read it: in this file, its history and exports."
_NOT_FILLED_IN = "No variable is filled in here: this is sent exactly as typed."


def auth_for_header(name: str, value: str) -> Auth | None:
    """Gives the `auth` that could take a header's place, if the header seems meant to carry a key."""
    if not can_carry_a_key(name) or not value.isprintable():
        return None
    variable = variable_in(value)
    if variable is None:
        if not is_credential_header(name, value):
            return None
        scheme = _SCHEME.match(value)
        return Auth(_ANY_NAME, "header", name, scheme[0] if scheme else "")
    prefix, *_, rest = TEMPLATE.split(value, maxsplit=1)
    is_for_a_key = is_sign_in_header(name) or is_secret_name(variable)
    if rest or not is_for_a_key or looks_like_credential(prefix):
        return None
    return Auth(variable, "header", name, prefix)


def header_warning(name: str, value: str) -> tuple[str, str] | None:
    """Gives the code and the message for a header that holds a credential, or tries to use a variable."""
    if variable_in(value) and not looks_like_credential(value):
        code, fault = "not_filled_in", _NOT_FILLED_IN
    elif is_credential_header(name, value):
        code, fault = "credential", _READABLE
    else:
        return None
    advice = _advice(auth_for_header(name, value), "this header")
    return code, f"{fault} {advice}"


def warn_of_key_in_url(source: YamlSource, node: Node, url: str) -> None:
    """Warns of a URL that holds a credential, or tries to use a variable."""
    auth = auth_for_query(url)
    has_typed_key = auth is not None and auth.variable == _ANY_NAME
    if has_typed_key or looks_like_credential(url):
        code, fault = "credential", _READABLE
    elif variable_in(url):
        code, fault = "not_filled_in", _NOT_FILLED_IN
    else:
        return
    advice = _advice(auth, "that parameter")
    source.report(node, code, f"{fault} {advice}", severity="warning")


def auth_for_query(url: str) -> Auth | None:
    """Gives the `auth` that could take a query parameter's place, if one seems meant to carry a key."""
    query = url.partition("#")[0].partition("?")[2]
    for name, value in parse_qsl(query):
        if _KEY_PARAMETER.fullmatch(name):
            return Auth(variable_in(value) or _ANY_NAME, "query", name, prefix="")
    return None


def _advice(auth: Auth | None, part: str) -> str:
    if auth is None:
        return "auth can send a variable in a header or the query. For more, use an AirScript function."
    # Not through `dump_yaml`, which would slow every reading of a file that has many of these.
    fields = ", ".join(f"{name}: {_as_yaml(value)}" for name, value in auth_fields(auth).items())
    return f"Remove {part}, write auth: {{{fields}}} beside headers, and fill in the key under Variables."


def _as_yaml(text: str) -> str:
    if re.fullmatch(r"\w[\w.-]*", text):
        return text
    return quoted(text)
