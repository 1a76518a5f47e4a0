"""An OpenAPI 3 document's operations, as drafts whose code makes the request."""

from collections.abc import Iterator
from functools import partial
from urllib.parse import quote

from functions_app.formats.convert.drafts import Candidate, Draft, Unconvertible, as_dict, as_text, refused
from functions_app.formats.convert.names import local_name, snake_case
from functions_app.formats.convert.openapi.access import Access
from functions_app.formats.convert.openapi.body import add_body
from functions_app.formats.convert.openapi.media import add_accept, add_content_type
from functions_app.formats.convert.openapi.outline import Operation
from functions_app.formats.convert.openapi.path import (
    PLACEHOLDER,
    Parameters,
    forbid_blank,
    lift_query,
    unlisted,
)
from functions_app.formats.convert.openapi.references import request_schema, resolve
from functions_app.formats.convert.openapi.request import Request
from functions_app.formats.convert.openapi.servers import add_base_url
from functions_app.formats.convert.openapi.values import cookie_value, field_entry, path_value, single_value
from functions_app.formats.convert.python_text import whole
from functions_app.formats.convert.schemas import mend_argument
from functions_app.formats.schema.structure import Schema, shorten
from functions_app.formats.yaml.source import shown
from functions_app.json_types import JsonObject
from functions_app.outbound.retries import IDEMPOTENCY_HEADERS, IDEMPOTENT_METHODS

_CLIENTS_HEADERS = {"content-length", "host", "transfer-encoding", "accept-encoding"}
_RETRIES = 2
_LONGEST_DESCRIPTION = 1024


def operation_candidates(access: Access) -> Iterator[Candidate]:
    """Yields a candidate for each operation of the document, and a refused one for each webhook."""
    for operation in access.operations:
        source = f"{operation.method} {operation.path}"
        name = as_text(operation.details.get("operationId")) or snake_case(source)
        yield Candidate(shorten(source, 200), name, partial(_draft, access, operation))
    for path, reason in access.unread_paths.items():
        yield refused(shorten(path, 200), reason)
    for name in as_dict(access.document.get("webhooks")):
        reason = Unconvertible("It is a webhook: a request that the API sends to you.")
        yield refused(shorten(name, 200), reason)


def _draft(access: Access, operation: Operation) -> Draft:
    document = access.document
    details = operation.details
    request = Request(operation.method)
    add_base_url(request, access.variables, access.server, operation.servers)
    access.add_credentials(request, details)
    parameters = _parameters(document, operation)
    accept = _take_header(parameters, "accept")
    content_type = _take_header(parameters, "content-type")
    _add_path(request, access, operation.path, parameters)
    for (place, name), parameter in parameters.items():
        _add_parameter(request, access, place, name, parameter)
    media_type = add_body(request, access, resolve(document, details.get("requestBody")))
    add_content_type(request, document, content_type, media_type)
    add_accept(request, document, accept, details)
    has_key = any(place == "header" and name.lower() in IDEMPOTENCY_HEADERS for place, name in parameters)
    if operation.method in IDEMPOTENT_METHODS or has_key:
        request.keywords.append(f"retries={_RETRIES}")
    if details.get("deprecated") is True:
        request.notes.append("The document marks it as deprecated.")
    return Draft(_description(request, operation), request.parameters(), request.code(), notes=request.notes)


def _parameters(document: JsonObject, operation: Operation) -> Parameters:
    """Gathers the parameters of the path and of the operation. Where both have one, the operation's wins."""
    parameters: Parameters = {}
    for given in operation.parameters:
        parameter = resolve(document, given)
        place = as_text(parameter.get("in"))
        name = as_text(parameter.get("name"))
        parameters[place, name] = parameter
    return parameters


def _take_header(parameters: Parameters, header: str) -> JsonObject:
    """Takes a header's parameter out of `parameters`. Gives an empty one if there is none."""
    found: JsonObject = {}
    for place, name in list(parameters):
        if place == "header" and name.lower() == header:
            found = parameters.pop((place, name))
    return found


def _add_path(request: Request, access: Access, path: str, parameters: Parameters) -> None:
    """Sets the request's path, and takes out of `parameters` those that go into it."""
    # The first slash keeps the path out of the host's name.
    path = "/" + lift_query(path, parameters, request.notes).removeprefix("/")
    # Fixed texts and the names of placeholders take turns.
    pieces = PLACEHOLDER.split(path)
    variables = {}
    for name in dict.fromkeys(pieces[1::2]):
        parameter = parameters.pop(("path", name), None) or unlisted(name, request.notes)
        variables[name] = request.locals.claim(local_name(name))
        request.setup.append(f"{variables[name]} = {_segment(request, access, name, parameter)}")
    # Joined once: adding each piece to `request.path` would take quadratic time.
    written = []
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            written.append(quote(whole(piece), safe="/%:@!$&()*+,;=?"))
        else:
            written.append("{" + variables[piece] + "}")
    request.path = "".join(written)


def _segment(request: Request, access: Access, name: str, parameter: JsonObject) -> str:
    schema = _schema(request, access.document, name, parameter)
    credential = access.credential(request, "path", name, schema, required=True)
    if credential:
        return f"air.url_quote({credential})"
    forbid_blank(schema)
    argument = request.add_argument(name, schema, place="path", required=True)
    return path_value(request, name, argument, parameter)


def _add_parameter(request: Request, access: Access, place: str, name: str, parameter: JsonObject) -> None:
    if place == "path" or (place == "header" and name.lower() in _CLIENTS_HEADERS):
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
    credential = access.credential(request, place, name, schema, required=required)
    if credential is not None:
        if credential:
            request.put(place, name, credential)
        return
    argument = request.add_argument(name, schema, place=place, required=required)
    if place == "query":
        request.entries[place].append(field_entry(request, name, argument, parameter))
    elif place == "cookie":
        request.put(place, name, cookie_value(request, argument, parameter))
    elif name.lower() in IDEMPOTENCY_HEADERS:
        request.put(place, name, f"{single_value(request, argument, parameter)} or air.uuid()")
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


def _description(request: Request, operation: Operation) -> str:
    owner = operation.details
    if "summary" not in owner and "description" not in owner:
        owner = operation.path_item
    summary = as_text(owner.get("summary"))
    details = as_text(owner.get("description"))
    # The details often start by repeating the summary.
    if details.lower().startswith(summary.lower().rstrip(".")):
        summary = ""
    text = "\n\n".join(paragraph for paragraph in (summary, details) if paragraph)
    if not text:
        text = f"Calls {operation.method} {operation.path}."
        request.notes.append(f"Wrote the description {shown(text)}, as there was none. Improve it.")
    if len(text) > _LONGEST_DESCRIPTION:
        request.notes.append(f"Cut the description to {_LONGEST_DESCRIPTION} characters.")
    return shorten(text, _LONGEST_DESCRIPTION)
