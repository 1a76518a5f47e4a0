"""Reads and checks the `auth` of a custom execution: which variable holds the key, and where it is sent."""

import re
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

from functions_app.airscript.credentials import looks_like_credential
from functions_app.airscript.scanner import LONGEST_NAME
from functions_app.formats.functions_yaml.arguments import fields_by_name
from functions_app.formats.yaml.source import YamlSource, shown
from functions_app.formats.yaml.syntax import quoted
from functions_app.formats.yaml.tree import Node
from functions_app.operations.custom import QUERY_METHODS, Auth, Custom
from functions_app.operations.url_paths import names_in_path
from functions_app.outbound.http import HttpFailure
from functions_app.outbound.requests import build_request

AUTH_FIELDS = ("variable", "header", "query", "prefix")
DEFAULT_HEADER = "Authorization"
DEFAULT_PREFIX = "Bearer "
MAX_PREFIX = 100
# How people write a variable into text: {{name}}, ${NAME}, {name}, $NAME, <name> and air.get_config("name").
TEMPLATE = re.compile(
    r"""
      \$?\{\{?\ ?\$?(?:(?:env|secrets?|vars?|variables)[.:])?(?P<braced>[A-Za-z_][\w.-]{0,127})\ ?\}\}?
    | (?<![\w$/?&])\$(?:env:)?(?P<dollar>[A-Z_][A-Z0-9_]{1,127}|[a-z_]{2,128})(?![\w$])
    | <(?P<angled>[A-Za-z_][\w -]{0,127})>
    | (?:air\.)?get_config\(["'](?P<read>[\w.-]{1,128})["']\)
    """,
    re.VERBOSE | re.ASCII,
)

_VARIABLE = re.compile(rf"\w[\w.-]{{0,{LONGEST_NAME - 1}}}")
_HEX_KEY = re.compile(r"[0-9a-fA-F-]{24,}")
# What a lock's place can name too.
_PARAMETER = re.compile(r"[\w.\[\]$-]{1,100}", re.ASCII)
_SCHEMES = ("bearer", "basic", "token", "apikey", "api-key", "bot", "oauth", "ssws")
_VALUE_GOES_ELSEWHERE = (
    "The key itself stays out of this file: name a variable, and fill it in under Variables."
)
_WHERE_IT_GOES = "Say where the key goes with header: X-Api-Key or query: api_key."
_REFUSED = {
    **dict.fromkeys(("value", "token", "key", "api_key", "secret", "password"), _VALUE_GOES_ELSEWHERE),
    **dict.fromkeys(("in", "param", "parameter"), _WHERE_IT_GOES),
    **dict.fromkeys(
        ("type", "scheme"), 'A Bearer token needs none. For another scheme, write prefix: "Token ".'
    ),
}


def read_auth(source: YamlSource, node: Node | None) -> Auth | None:
    """Reads the `auth` at `node`. Gives None if there is none, or if it has an error."""
    if node is None:
        return None
    if not isinstance(node.value, dict):
        _report_not_a_mapping(source, node)
        return None
    errors_before = source.error_count
    fields = node.value
    source.check_fields(node, "auth", AUTH_FIELDS[:1], AUTH_FIELDS[1:], reasons=_REFUSED)
    variable = _read_variable(source, fields.get("variable"))
    if "header" in fields and "query" in fields:
        message = "The key goes into a header or into the query, not both. Remove header or query."
        source.report(node.keys["query"], "bad_auth", message)
    if "query" in fields:
        auth = Auth(variable, "query", _read_parameter(source, fields["query"]), prefix="")
    else:
        auth = Auth(variable, "header", _read_header(source, fields.get("header")), prefix="")
    auth = replace(auth, prefix=_read_prefix(source, fields.get("prefix"), auth))
    if source.error_count > errors_before:
        return None
    return auth


def variable_in(text: str) -> str | None:
    """Finds the variable that a text tries to have filled in, such as crm_token in Bearer {{crm_token}}."""
    match = TEMPLATE.search(text)
    if match is None:
        return None
    name = match[match.lastgroup or 0].strip().replace(" ", "_")
    if _is_a_key(name):
        return None
    return name


def auth_fields(auth: Auth) -> dict[str, str]:
    """Gives the fields that declare `auth`, without those that have their default."""
    fields = {"variable": auth.variable}
    if not auth.is_authorization:
        fields[auth.place] = auth.name
    if auth.prefix != _default_prefix(auth):
        fields["prefix"] = auth.prefix
    return fields


def can_carry_a_key(header: str) -> bool:
    return _header_problem(header) is None


def _default_prefix(auth: Auth) -> str:
    if auth.is_authorization:
        return DEFAULT_PREFIX
    return ""


def _is_variable_name(text: str) -> bool:
    return _VARIABLE.fullmatch(text) is not None and not _is_a_key(text)


def _is_a_key(text: str) -> bool:
    return looks_like_credential(text) or _HEX_KEY.fullmatch(text) is not None


def _report_not_a_mapping(source: YamlSource, node: Node) -> None:
    message = (
        "Write auth: {variable: NAME}, with the name of the variable that holds the key, or leave auth out."
    )
    fix = None
    if isinstance(node.value, str) and not node.is_null:
        name = variable_in(node.value) or node.value
        if _is_variable_name(name) and name.lower() not in (*_SCHEMES, "none", "true", "false"):
            fix = source.replacement(node, f"{{variable: {name}}}")
    source.report(node, "wrong_type", message, fix)


def _read_variable(source: YamlSource, node: Node | None) -> str:
    name = source.text_of(node, "The variable")
    if node is None or name is None:
        return ""
    if _is_a_key(name):
        source.report(node, "bad_auth", f"This looks like a key, not a name. {_VALUE_GOES_ELSEWHERE}")
    elif node.is_null or not _is_variable_name(name):
        # It does not quote the text, which may be a key.
        message = f"Write only a name, as in crm_token: up to {LONGEST_NAME} letters, digits, _, . and -."
        meant = variable_in(name) or "_".join(name.split())
        fix = None
        if not node.is_null and _is_variable_name(meant):
            fix = source.replacement(node, meant)
        source.report(node, "bad_auth", message, fix)
    return name


def _read_header(source: YamlSource, node: Node | None) -> str:
    name = source.text_of(node, "The header")
    if node is None or name is None:
        return DEFAULT_HEADER
    if problem := _header_problem(name):
        source.report(node, "bad_auth", problem)
    return name


def _header_problem(name: str) -> str | None:
    if not _PARAMETER.fullmatch(name):
        return "Write only the header's name, as in header: X-Api-Key. Text before the key goes into prefix."
    if name.lower() in ("host", "range", "content-type"):
        return f"The header {name} cannot carry a key. Name the one that the API asks for, such as X-Api-Key."
    if name.lower() == "bearer":
        return "Bearer is no header. Leave header out, and the key is sent as Authorization: Bearer KEY."
    try:
        # Building a request sends nothing, and applies the rules that sending will.
        build_request("GET", "https://example.com", headers={name: ""})
    except HttpFailure as refusal:
        return str(refusal)
    return None


def _read_parameter(source: YamlSource, node: Node) -> str:
    name = source.text_of(node, "The query parameter")
    if name is None:
        return ""
    if node.is_null or name.lower() in ("true", "false") or not _PARAMETER.fullmatch(name):
        meant = name.lstrip("?&").partition("=")[0]
        fix = None
        if meant != name and meant.isidentifier():
            fix = source.replacement(node, meant)
        source.report(node, "bad_auth", "Write only the parameter's name, as in query: api_key.", fix)
    elif name.lower() == "call_sid":
        message = "call_sid is reserved: it is the conversation's id, added for you. Use another name."
        source.report(node, "reserved_name", message)
    return name


def _read_prefix(source: YamlSource, node: Node | None, auth: Auth) -> str:
    prefix = source.text_of(node, "The prefix")
    if node is None or prefix is None:
        return _default_prefix(auth)
    if node.is_null:
        message = 'Write prefix: "" to send the key alone, or leave prefix out.'
        source.report(node, "bad_auth", message, source.replacement(node, '""'))
    elif len(prefix) > MAX_PREFIX or not prefix.isprintable():
        source.report(node, "bad_auth", f"A prefix is one line of at most {MAX_PREFIX} characters.")
    elif looks_like_credential(prefix) or variable_in(prefix):
        message = (
            'The prefix is only the text before the key, as in "Bearer ". The variable\'s value follows it.'
        )
        source.report(node, "bad_auth", message)
    else:
        _check_space_after(source, node, prefix, auth)
    return prefix


def _check_space_after(source: YamlSource, node: Node, prefix: str, auth: Auth) -> None:
    """Reports a word that the key would run into. YAML drops a space that is not in quotes."""
    spaced = quoted(f"{prefix} ")
    message = f"This sends {shown(prefix + 'KEY')}, with no space. Write prefix: {spaced}, with the quotes."
    fix = source.replacement(node, spaced)
    if auth.place == "header" and prefix.lower() in _SCHEMES:
        source.report(node, "bad_auth", message, fix)
    elif auth.is_authorization and prefix[-1:].isalnum():
        source.report(node, "bad_auth", message, fix, severity="warning")


def check_clashes(source: YamlSource, custom: Custom, fields: dict[str, Node], args: Node | None) -> None:
    """Reports whatever else would be sent in the key's place. `fields` are those of the execution."""
    auth = custom.auth
    if auth is None:
        return
    if _url_takes_place(custom.url, auth):
        message = f"The url already gives {auth.name}, which auth sends. Take that part out of the url."
        source.report(fields["url"], "auth_clash", message)
    if auth.place == "query":
        _check_arguments(source, custom, auth, args)
        return
    for name in custom.headers:
        if name.lower() == auth.name.lower():
            message = f"auth already sends the header {auth.name}. Remove it from headers."
            source.report(fields["headers"].keys[name], "auth_clash", message)


def _url_takes_place(url: str, auth: Auth) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    if auth.place == "query":
        names = [name.lower() for name, _ in parse_qsl(parts.query, keep_blank_values=True)]
        return auth.name.lower() in names
    # A user and password before the host become the Authorization header.
    return auth.is_authorization and "@" in parts.netloc


def _check_arguments(source: YamlSource, custom: Custom, auth: Auth, args: Node | None) -> None:
    if args is None or not isinstance(args.value, list):
        return
    # Many servers take a parameter's name in any letter case.
    namesake = fields_by_name(args.value).get(auth.name.lower())
    if namesake is None or names_in_path(custom.url, [auth.name.lower()]):
        return
    message = f"auth already sends {auth.name}, so the model must not. Remove or rename this argument."
    if custom.method in QUERY_METHODS:
        source.report(namesake["name"], "auth_clash", message)
    else:
        message += " It goes into the body, which some servers read in place of the query."
        source.report(namesake["name"], "auth_clash", message, severity="warning")
