"""Reads and checks an execution of `type: custom`: the URL, method, headers, timeout and key of a request."""

import re
from collections.abc import Collection

from functions_app.formats.functions_yaml.auth import AUTH_FIELDS, read_auth
from functions_app.formats.functions_yaml.headers import read_headers, stray_headers
from functions_app.formats.functions_yaml.literal_keys import warn_of_key_in_url
from functions_app.formats.functions_yaml.url_braces import warn_of_braces
from functions_app.formats.yaml.source import YamlSource
from functions_app.formats.yaml.tree import Node
from functions_app.operations.custom import Custom
from functions_app.operations.url_paths import split_at_path
from functions_app.outbound.addresses import allowed_private, entry_for, is_allowed, parse_address
from functions_app.outbound.urls import BadUrl, wire_url

REQUIRED_FIELDS = ("url", "method", "headers", "timeout")
CUSTOM_FIELDS = (*REQUIRED_FIELDS, "auth")
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
TIMEOUTS = range(1000, 20_001, 1000)

_DURATION = re.compile(r"([0-9]{1,9}) ?(ms|s|secs?|seconds?)?")


def read_custom(
    source: YamlSource, node: Node, fields: dict[str, Node], arguments: Collection[str]
) -> Custom:
    """Reads the execution at `node`. A field that is absent or unreadable is reported, and left empty."""
    reasons = stray_headers(node)
    if "auth" in fields:
        reasons |= dict.fromkeys(AUTH_FIELDS, "Indent it so that it is inside auth.")
    source.check_fields(node, "A custom execution", ["type", *REQUIRED_FIELDS], ["auth"], reasons=reasons)
    return Custom(
        url=_read_url(source, fields.get("url"), arguments),
        method=source.choice_of(fields.get("method"), "The method", METHODS, "bad_method") or "",
        headers=read_headers(source, node, fields.get("headers")),
        timeout_ms=_read_timeout(source, fields.get("timeout")),
        auth=read_auth(source, fields.get("auth")),
    )


def _read_url(source: YamlSource, node: Node | None, arguments: Collection[str]) -> str:
    text = source.text_of(node, "The url")
    if node is None or text is None:
        return ""
    if problem := _url_problem(text.strip()):
        source.report(node, "bad_url", problem)
    else:
        remainder = warn_of_braces(source, node, text.strip(), arguments)
        warn_of_key_in_url(source, node, remainder)
    return text.strip()


def _url_problem(text: str) -> str | None:
    if not re.match("https?://[^/?#]", text, re.IGNORECASE):
        return "The url must start with https:// and a host, as in https://example.com/track."
    if not text.isprintable():
        return "The url holds a line break or an invisible character. Write it on one line."
    try:
        url = wire_url(text)
    except BadUrl as error:
        origin, _path, _rest = split_at_path(text)
        if "{" in origin:
            return (
                "Nothing is filled into a host or port, so write them out. A {name} works only in the path."
            )
        return str(error)
    if url.scheme == "http":
        return _plain_http_problem(url.raw_host or "", url.port or 80)
    return None


def _plain_http_problem(host: str, port: int) -> str | None:
    allowances = allowed_private()
    address = parse_address(host)
    if address:
        if is_allowed(address, port, allowances):
            return None
        return _use_https(entry_for(address, port))
    # Where a name leads is known only when the request is sent, and is judged then.
    if allowances:
        return None
    return _use_https("its address")


def _use_https(setting_entry: str) -> str:
    return (
        "The url must use HTTPS, so start it with https://. For plain HTTP to a server of your own, "
        f"whoever runs the console can add {setting_entry} to the setting AIRSCRIPT_ALLOW_PRIVATE."
    )


def _read_timeout(source: YamlSource, node: Node | None) -> int:
    if node is None:
        return 0
    text = node.value if isinstance(node.value, str) else ""
    if text in map(str, TIMEOUTS):
        return int(text)
    message = "The timeout is in milliseconds: a multiple of 1000, from 1000 to 20000."
    fix = None
    meant = _meant_timeout(text)
    if meant in TIMEOUTS:
        message += f" For {meant // 1000} s, write {meant}."
        fix = source.replacement(node, str(meant))
    source.report(node, "bad_timeout", message, fix)
    return 0


def _meant_timeout(text: str) -> int:
    """Guesses the milliseconds that a text stands for, or gives 0. 5, 5s, 5000ms and 5,000 all mean 5000."""
    without_separators = re.sub(r"[,_](?=000\b)|\.0$", "", text)
    match = _DURATION.fullmatch(without_separators)
    if match is None:
        return 0
    number = int(match[1])
    unit = match[2]
    if unit == "ms" or (unit is None and number >= TIMEOUTS.start):
        return number
    return number * 1000
