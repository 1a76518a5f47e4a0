"""Turns a function's keywords, which mean what they mean in `requests`, into a checked HttpRequest."""

import re
from base64 import b64encode
from collections.abc import Collection, Mapping, Sequence
from json import dumps
from math import inf
from typing import Any, TypeGuard
from urllib.parse import urlencode

from yarl import URL

from functions_app.outbound.http import HttpFailure, HttpRequest
from functions_app.outbound.multipart import Part, multipart_body
from functions_app.outbound.urls import BadUrl, wire_url

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_UNSENDABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_FRAMING_HEADERS = {"content-length", "expect", "te", "trailer", "transfer-encoding", "upgrade"}
# The call's own limit ends a request far sooner; this only keeps a huge number out of the clock's sums.
_LONGEST_WAIT = 86_400


def build_request(
    method: object,
    url: object,
    *,
    json: object = None,
    headers: object = None,
    data: object = None,
    files: object = None,
    params: object = None,
    auth: object = None,
    timeout: object = 10,
) -> HttpRequest:
    """Checks and encodes the parts of a request, as a function gave them.

    Raises TypeError for a value of the wrong kind, and HttpFailure for one that must not be sent.
    """
    target = _url(url, params)
    body, content_type = _body(json, data, files)
    fields = _headers(headers)
    if content_type and not any(name.lower() == "content-type" for name in fields):
        fields["Content-Type"] = content_type
    if auth is None and (target.user or target.password):
        auth = (target.user or "", target.password or "")
    if auth is not None:
        fields = {name: value for name, value in fields.items() if name.lower() != "authorization"}
        fields["Authorization"] = _basic(auth)
    return HttpRequest(_method(method), str(target.with_user(None)), fields, body, _seconds(timeout))


def _wrong_type(name: str, wanted: str, value: object) -> TypeError:
    given = "None" if value is None else type(value).__name__
    return TypeError(f"{name} must be {wanted}, not {given}.")


def _method(method: object) -> str:
    if not isinstance(method, str):
        raise _wrong_type("method", 'text such as "GET"', method)
    if not re.fullmatch("[A-Za-z]+", method) or method.upper() == "CONNECT":
        raise HttpFailure("refused", "The method must be one such as GET, POST, PUT, PATCH or DELETE.")
    return method.upper()


def _url(url: object, params: object) -> URL:
    if not isinstance(url, str):
        raise _wrong_type("url", "text", url)
    try:
        target = wire_url(url)
        query = _query(params)
        if not query:
            return target
        separator = "&" if target.raw_query_string else "?"
        return wire_url(f"{target}{separator}{query}")
    except BadUrl as problem:
        raise HttpFailure("refused", str(problem)) from None


def _query(params: object) -> str:
    if params is None:
        return ""
    if isinstance(params, str):
        return params.removeprefix("?").replace("#", "%23")
    return _form("params", params)


def _form(keyword: str, fields: object) -> str:
    return urlencode(_flat(keyword, fields), errors="replace")


def _flat(keyword: str, fields: object) -> list[tuple[Any, object]]:
    """Gives the fields one by one. A list of values repeats its name, and None is left out."""
    flat: list[tuple[Any, object]] = []
    for name, values in _pairs(keyword, fields):
        if not isinstance(values, list | tuple):
            values = [values]
        flat += [(name, value) for value in values if value is not None]
    if any(isinstance(value, Mapping | list | tuple | set) for _, value in flat):
        raise TypeError(f"{keyword} cannot hold nested values. Send them with json=, or use json.dumps.")
    return flat


def _pairs(keyword: str, fields: object) -> Sequence[Sequence[object]]:
    if isinstance(fields, Mapping):
        return list(fields.items())
    if isinstance(fields, list | tuple) and all(map(_is_pair, fields)):
        return fields
    raise _wrong_type(keyword, "a dict, a list of (name, value) pairs or text", fields)


def _is_pair(value: object) -> TypeGuard[Sequence[Any]]:
    return isinstance(value, list | tuple) and len(value) == 2


def _body(json: object, data: object, files: object) -> tuple[bytes | None, str | None]:
    """Gives the body and its content type."""
    if files:
        if json is not None:
            raise TypeError("A request has one body: give json or files, not both.")
        return multipart_body(_field_parts(data) + _file_parts(files))
    if json is not None:
        if data:
            raise TypeError("A request has one body: give json or data, not both.")
        return _json(json), "application/json"
    if data is None or isinstance(data, bytes):
        return data, None
    if isinstance(data, str):
        return data.encode(errors="replace"), None
    return _form("data", data).encode(), "application/x-www-form-urlencoded"


def _field_parts(data: object) -> list[Part]:
    if not data:
        return []
    if isinstance(data, str | bytes):
        raise _wrong_type("Beside files, data", "a dict or a list of (name, value) pairs", data)
    return [Part(str(name), _as_bytes(value)) for name, value in _flat("data", data)]


def _file_parts(files: object) -> list[Part]:
    if isinstance(files, Mapping):
        files = list(files.items())
    if not isinstance(files, list | tuple) or not all(map(_is_pair, files)):
        raise TypeError('files must be a dict or a list of pairs, as in files={"file": ("a.pdf", content)}.')
    parts = [_file_part(str(name), file) for name, file in files]
    return [part for part in parts if part is not None]


def _file_part(name: str, file: object) -> Part | None:
    """Reads one value of `files`. A file whose content is None is left out."""
    if not isinstance(file, list | tuple):
        file = (name, file)
    if not 2 <= len(file) <= 4:
        raise TypeError("A file is (file name, content), which a content type and headers may follow.")
    file_name, content, content_type, headers = [*file, None, None][:4]
    if content is None:
        return None
    if not isinstance(content, str | bytes | int):
        raise _wrong_type("A file's content", "bytes or text", content)
    if not isinstance(file_name, str | None):
        raise _wrong_type("A file's name", "text or None", file_name)
    return Part(name, _as_bytes(content), file_name, _part_headers(content_type, headers))


def _part_headers(content_type: object, headers: object) -> dict[str, str]:
    """Checks a file's headers. As in `requests`, three of them cannot be set through `headers`."""
    fields = _headers({"Content-Type": content_type})
    for name, value in _headers(headers, reserved=()).items():
        if name not in ("Content-Disposition", "Content-Type", "Content-Location"):
            fields[name] = value
    return fields


def _as_bytes(value: object) -> bytes:
    if isinstance(value, bytes):
        return value
    return str(value).encode(errors="replace")


def _json(value: object) -> bytes:
    try:
        return dumps(value, ensure_ascii=False, allow_nan=False).encode(errors="replace")
    except (TypeError, ValueError, RecursionError) as error:
        raise TypeError(
            f"json can hold only dicts, lists, text, finite numbers, True, False and None ({error})."
        ) from None


def _headers(headers: object, reserved: Collection[str] = _FRAMING_HEADERS) -> dict[str, str]:
    if headers is None:
        return {}
    if not isinstance(headers, Mapping):
        raise _wrong_type("headers", "a dict", headers)
    checked = [_header(name, value, reserved) for name, value in headers.items() if value is not None]
    # Of two spellings of one name, the later wins.
    by_lower_name = {name.lower(): (name, value) for name, value in checked}
    return dict(by_lower_name.values())


def _header(name: object, value: object, reserved: Collection[str]) -> tuple[str, str]:
    if not isinstance(name, str):
        raise _wrong_type("A header's name", "text", name)
    if not _HEADER_NAME.fullmatch(name):
        raise HttpFailure(
            "refused", "A header's name cannot be empty or hold a space, colon, accent or newline."
        )
    if name.lower() in reserved:
        raise HttpFailure("refused", f"The header {name} is the console's to set. Leave it out.")
    if not isinstance(value, str | int | float):
        raise _wrong_type(f"The header {name}", "text or a number", value)
    if _UNSENDABLE.search(str(value)):
        raise HttpFailure("refused", f"The header {name} holds a newline or a control character. Remove it.")
    return name, str(value).strip(" \t")


def _basic(auth: object) -> str:
    if not _is_pair(auth) or not all(isinstance(part, str) for part in auth):
        raise TypeError('auth must be two pieces of text, as in auth=("user", "password").')
    login = ":".join(auth).encode(errors="replace")
    return f"Basic {b64encode(login).decode()}"


def _seconds(timeout: object) -> float:
    if timeout is None:
        return _LONGEST_WAIT
    if isinstance(timeout, bool) or not isinstance(timeout, int | float):
        raise _wrong_type("timeout", "a number of seconds or None", timeout)
    if not 0 < timeout < inf:
        raise TypeError("timeout must be a number of seconds above zero.")
    return min(timeout, _LONGEST_WAIT)
