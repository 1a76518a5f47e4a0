"""An OpenAPI 3 document's operations, as drafts whose code makes the request."""

from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import quote

from functions_app.formats.convert.drafts import (
    Candidate,
    Draft,
    Unconvertible,
    as_dict,
    as_list,
    as_text,
    refused,
)
from functions_app.formats.convert.names import local_name, snake_case
from functions_app.formats.convert.openapi.access import Access
from functions_app.formats.convert.openapi.body import add_body, kind_of
from functions_app.formats.convert.openapi.path import (
    PLACEHOLDER,
    Parameters,
    forbid_blank,
    lift_query,
    unlisted,
)
from functions_app.formats.convert.openapi.references import request_schema, resolve
from functions_app.formats.convert.openapi.request import Request
from functions_app.formats.convert.openapi.values import cookie_value, field_entry, path_value, single_value
from functions_app.formats.convert.python_text import literal, whole
from functions_app.formats.convert.schemas import mend_schema
from functions_app.formats.schema.structure import Schema, shorten
from functions_app.formats.yaml.source import shown

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
# OpenAPI says to ignore the first two, and the rest are the HTTP client's.
_NOT_ARGUMENTS = {"accept", "content-type", "content-length", "host", "transfer-encoding", "accept-encoding"}
_LONGEST_DESCRIPTION = 1024
_Object = dict[str, Any]


def operation_candidates(access: Access) -> Iterator[Candidate]:
    for path, given in as_dict(access.document.get("paths")).items():
        if path.startswith("x-"):
            continue
        try:
            item = resolve(access.document, given)
        except Unconvertible as reason:
            yield refused(shorten(path, 200), reason)
            continue
        operations = {key: each for key, each in item.items() if key.lower() in _METHODS}
        for method, each in (operations | as_dict(item.get("additionalOperations"))).items():
            name = as_text(as_dict(each).get("operationId")) or snake_case(f"{method} {path}")
            draft = partial(_draft, access, method.upper(), path, item, as_dict(each))
            yield Candidate(shorten(f"{method.upper()} {path}", 200), name, draft)
    for name in as_dict(access.document.get("webhooks")):
        yield refused(
            shorten(name, 200), Unconvertible("It is a webhook: a request that the API sends to you.")
        )


def _draft(access: Access, method: str, path: str, item: _Object, operation: _Object) -> Draft:
    document, request = access.document, Request(method)
    access.add_base_url(request, operation.get("servers") or item.get("servers"))
    access.add_credentials(request, operation)
    listed = [
        resolve(document, each) for owner in (item, operation) for each in as_list(owner.get("parameters"))
    ]
    parameters = {(as_text(each.get("in")), as_text(each.get("name"))): each for each in listed}
    _add_path(request, document, path, parameters)
    for (place, name), parameter in parameters.items():
        _add_parameter(request, access, place, name, parameter)
    add_body(request, access, resolve(document, operation.get("requestBody")))
    _add_accept(request, document, operation)
    if operation.get("deprecated") is True:
        request.notes.append("The document marks it as deprecated.")
    description = _description(request, operation, item, f"{method} {path}")
    return Draft(description, request.parameters(), request.code(), notes=request.notes)


def _add_path(request: Request, document: _Object, path: str, parameters: Parameters) -> None:
    # The first slash keeps the path out of the host's name.
    pieces = PLACEHOLDER.split("/" + lift_query(path, parameters, request.notes).removeprefix("/"))
    locals_ = {}
    for name in dict.fromkeys(pieces[1::2]):
        parameter = parameters.pop(("path", name), None) or unlisted(name, request.notes)
        forbid_blank(schema := _schema(request, document, name, parameter))
        argument = request.add_argument(name, schema, place="path", required=True)
        locals_[name] = request.locals.claim(local_name(name))
        request.setup.append(f"{locals_[name]} = {path_value(request, name, argument, parameter)}")
    request.path = "".join(
        f"{{{locals_[piece]}}}" if at % 2 else quote(whole(piece), safe="/%:@!$&()*+,;=?")
        for at, piece in enumerate(pieces)
    )


def _add_parameter(request: Request, access: Access, place: str, name: str, parameter: _Object) -> None:
    if place == "path" or (place == "header" and name.lower() in _NOT_ARGUMENTS):
        request.notes.append(f"Left out the {place} value {shown(name)}, which is not the model's to send.")
        return
    if place not in request.entries or not name:
        raise Unconvertible(
            f"Its parameter {shown(name)} is in {shown(place)}, not the path, query, header or cookie."
        )
    if (place, name.lower()) in request.filled:
        return
    schema, required = _schema(request, access.document, name, parameter), parameter.get("required") is True
    if access.is_credential(place, name, schema):
        request.put(place, name, access.fill(request, place, name, required=required))
        return
    argument = request.add_argument(name, schema, place=place, required=required)
    if place == "query":
        request.entries[place].append(field_entry(request, name, argument, parameter))
    else:
        write = cookie_value if place == "cookie" else single_value
        request.put(place, name, write(request, argument, parameter))


def _schema(request: Request, document: _Object, name: str, parameter: _Object) -> Schema:
    media = as_dict(next(iter(as_dict(parameter.get("content")).values()), None))
    schema = request_schema(document, parameter.get("schema") or media.get("schema"), request.notes)
    if description := as_text(parameter.get("description")):
        schema["description"] = description
    return as_dict(mend_schema({"properties": {name: schema}}, request.notes)["properties"][name])


def _add_accept(request: Request, document: _Object, operation: _Object) -> None:
    offered: list[str] = []
    for status, response in as_dict(operation.get("responses")).items():
        try:
            offered += as_dict(resolve(document, response).get("content")) if status.startswith("2") else ()
        except Unconvertible:
            continue  # The request does not depend on it.
    if as_json := [each for each in offered if "json" in each and "*" not in each]:
        request.put("header", "Accept", literal(as_json[0]))
    elif offered and not any(map(kind_of, offered)):
        request.answers_with_file = True
        request.notes.append(
            f"It answers with a file ({shorten(offered[0])}), so the reply only says that one came."
        )


def _description(request: Request, operation: _Object, item: _Object, fallback: str) -> str:
    owner = operation if operation.keys() & {"summary", "description"} else item
    summary, details = as_text(owner.get("summary")), as_text(owner.get("description"))
    if details.lower().startswith(summary.lower().rstrip(".")):
        summary = ""
    if not (text := "\n\n".join(filter(None, (summary, details)))):
        text = f"Calls {fallback}."
        request.notes.append(f"Wrote the description {shown(text)}, as there was none. Improve it.")
    if len(text) > _LONGEST_DESCRIPTION:
        request.notes.append(f"Cut the description to {_LONGEST_DESCRIPTION} characters.")
    return shorten(text, _LONGEST_DESCRIPTION)
