"""An OpenAPI 3 document's operations, as drafts whose code makes the request."""

from collections.abc import Iterator
from functools import partial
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
from functions_app.formats.convert.schemas import mend_argument
from functions_app.formats.schema.structure import Schema, shorten
from functions_app.formats.yaml.source import shown
from functions_app.json_types import Json, JsonObject

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
# OpenAPI says to ignore the first two, and the rest are the HTTP client's.
_NOT_ARGUMENTS = {"accept", "content-type", "content-length", "host", "transfer-encoding", "accept-encoding"}
_LONGEST_DESCRIPTION = 1024


def operation_candidates(access: Access) -> Iterator[Candidate]:
    """Yields a candidate for each operation of the document, and a refused one for each webhook."""
    for path, given in as_dict(access.document.get("paths")).items():
        if not path.startswith("x-"):
            yield from _candidates_at(access, path, given)
    for name in as_dict(access.document.get("webhooks")):
        reason = Unconvertible("It is a webhook: a request that the API sends to you.")
        yield refused(shorten(name, 200), reason)


def _candidates_at(access: Access, path: str, given: Json) -> Iterator[Candidate]:
    try:
        path_item = resolve(access.document, given)
    except Unconvertible as reason:
        yield refused(shorten(path, 200), reason)
        return
    operations = {key: value for key, value in path_item.items() if key.lower() in _METHODS}
    operations |= as_dict(path_item.get("additionalOperations"))
    for method, value in operations.items():
        operation = as_dict(value)
        name = as_text(operation.get("operationId")) or snake_case(f"{method} {path}")
        draft = partial(_draft, access, method.upper(), path, path_item, operation)
        yield Candidate(shorten(f"{method.upper()} {path}", 200), name, draft)


def _draft(access: Access, method: str, path: str, path_item: JsonObject, operation: JsonObject) -> Draft:
    document = access.document
    request = Request(method)
    access.add_base_url(request, operation.get("servers") or path_item.get("servers"))
    access.add_credentials(request, operation)
    parameters = _parameters(document, path_item, operation)
    _add_path(request, document, path, parameters)
    for (place, name), parameter in parameters.items():
        _add_parameter(request, access, place, name, parameter)
    add_body(request, access, resolve(document, operation.get("requestBody")))
    _add_accept(request, document, operation)
    if operation.get("deprecated") is True:
        request.notes.append("The document marks it as deprecated.")
    description = _description(request, operation, path_item, f"{method} {path}")
    return Draft(description, request.parameters(), request.code(), notes=request.notes)


def _parameters(document: JsonObject, path_item: JsonObject, operation: JsonObject) -> Parameters:
    """Gathers the parameters of the path and of the operation. Where both have one, the operation's wins."""
    parameters: Parameters = {}
    for given in as_list(path_item.get("parameters")) + as_list(operation.get("parameters")):
        parameter = resolve(document, given)
        place = as_text(parameter.get("in"))
        name = as_text(parameter.get("name"))
        parameters[place, name] = parameter
    return parameters


def _add_path(request: Request, document: JsonObject, path: str, parameters: Parameters) -> None:
    """Sets the request's path, and takes out of `parameters` those that go into it."""
    # The first slash keeps the path out of the host's name.
    path = "/" + lift_query(path, parameters, request.notes).removeprefix("/")
    # Fixed texts and the names of placeholders take turns.
    pieces = PLACEHOLDER.split(path)
    variables = {}
    for name in dict.fromkeys(pieces[1::2]):
        parameter = parameters.pop(("path", name), None) or unlisted(name, request.notes)
        schema = _schema(request, document, name, parameter)
        forbid_blank(schema)
        argument = request.add_argument(name, schema, place="path", required=True)
        variables[name] = request.locals.claim(local_name(name))
        request.setup.append(f"{variables[name]} = {path_value(request, name, argument, parameter)}")
    # Joined once: adding each piece to `request.path` would take quadratic time.
    written = []
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            written.append(quote(whole(piece), safe="/%:@!$&()*+,;=?"))
        else:
            written.append("{" + variables[piece] + "}")
    request.path = "".join(written)


def _add_parameter(request: Request, access: Access, place: str, name: str, parameter: JsonObject) -> None:
    if place == "path" or (place == "header" and name.lower() in _NOT_ARGUMENTS):
        request.notes.append(f"Left out the {place} value {shown(name)}, which is not the model's to send.")
        return
    if place not in request.entries or not name:
        raise Unconvertible(
            f"Its parameter {shown(name)} is in {shown(place)}, not the path, query, header or cookie."
        )
    if (place, name.lower()) in request.filled:
        return
    schema = _schema(request, access.document, name, parameter)
    required = parameter.get("required") is True
    if access.is_credential(place, name, schema):
        request.put(place, name, access.fill(request, place, name, required=required))
        return
    argument = request.add_argument(name, schema, place=place, required=required)
    if place == "query":
        request.entries[place].append(field_entry(request, name, argument, parameter))
    elif place == "cookie":
        request.put(place, name, cookie_value(request, argument, parameter))
    else:
        request.put(place, name, single_value(request, argument, parameter))


def _schema(request: Request, document: JsonObject, name: str, parameter: JsonObject) -> Schema:
    given = parameter.get("schema")
    media = list(as_dict(parameter.get("content")).values())
    if not given and media:
        given = as_dict(media[0]).get("schema")
    schema = request_schema(document, given, request.notes)
    description = as_text(parameter.get("description"))
    if description:
        schema["description"] = description
    return mend_argument(name, schema, request.notes)


def _add_accept(request: Request, document: JsonObject, operation: JsonObject) -> None:
    """Asks for JSON if the API offers it, and notes an answer that can only be a file."""
    offered = _success_media_types(document, operation)
    json_types = [media_type for media_type in offered if "json" in media_type and "*" not in media_type]
    if json_types:
        request.put("header", "Accept", literal(json_types[0]))
    elif offered and not any(map(kind_of, offered)):
        request.answers_with_file = True
        request.notes.append(
            f"It answers with a file ({shorten(offered[0])}), so the reply only says that one came."
        )


def _success_media_types(document: JsonObject, operation: JsonObject) -> list[str]:
    media_types: list[str] = []
    for status, given in as_dict(operation.get("responses")).items():
        if not status.startswith("2"):
            continue
        try:
            response = resolve(document, given)
        except Unconvertible:
            continue  # The request does not depend on it.
        media_types += as_dict(response.get("content")).keys()
    return media_types


def _description(request: Request, operation: JsonObject, path_item: JsonObject, method_and_path: str) -> str:
    owner = operation
    if "summary" not in operation and "description" not in operation:
        owner = path_item
    summary = as_text(owner.get("summary"))
    details = as_text(owner.get("description"))
    # The details often start by repeating the summary.
    if details.lower().startswith(summary.lower().rstrip(".")):
        summary = ""
    text = "\n\n".join(paragraph for paragraph in (summary, details) if paragraph)
    if not text:
        text = f"Calls {method_and_path}."
        request.notes.append(f"Wrote the description {shown(text)}, as there was none. Improve it.")
    if len(text) > _LONGEST_DESCRIPTION:
        request.notes.append(f"Cut the description to {_LONGEST_DESCRIPTION} characters.")
    return shorten(text, _LONGEST_DESCRIPTION)
