"""An operation's request body, as arguments and the code that sends them."""

import re

from functions_app.formats.convert.drafts import Unconvertible, as_dict, as_list, as_text
from functions_app.formats.convert.names import local_name
from functions_app.formats.convert.openapi.access import Access
from functions_app.formats.convert.openapi.media import body_type, kind_of
from functions_app.formats.convert.openapi.references import request_schema
from functions_app.formats.convert.openapi.request import Argument, Request
from functions_app.formats.convert.openapi.values import field_entry, kinds_of
from functions_app.formats.convert.python_text import bracketed, literal
from functions_app.formats.convert.schemas import mend_argument
from functions_app.formats.schema.structure import IN_PLACE, Schema, shorten, subschemas, without
from functions_app.formats.yaml.source import shown
from functions_app.json_types import Json, JsonObject

_UPLOAD = "It uploads a file, and a model can pass only text."
# Words by which a document says that a file is no text.
_NOT_TEXT = re.compile(
    r"image|photo|picture|\bpic\b|logo\b|avatar|audio|video|pdf|zip|png|jpe?g", re.IGNORECASE
)


def add_body(request: Request, access: Access, body: JsonObject) -> str | None:
    """Adds the arguments and the code for an operation's `requestBody`, and gives its media type, if any."""
    content = as_dict(body.get("content"))
    if not content:
        return None
    media_type = body_type(list(content))
    if media_type is None:
        raise Unconvertible(f"Its body is {shorten(', '.join(content))}. {_UPLOAD}")
    media = as_dict(content[media_type])
    inlined = request_schema(access.document, media.get("schema"), request.notes)
    schema = mend_argument("body", inlined, request.notes)
    if _is_file(schema):
        raise Unconvertible(_UPLOAD)
    kind = kind_of(media_type)
    if kind == "form":
        _add_form(request, access, body, schema, as_dict(media.get("encoding")))
    elif kind == "multipart":
        _add_multipart(request, access, body, schema, as_dict(media.get("encoding")))
    elif kind == "text":
        _add_text(request, body, schema, media_type)
    else:
        _add_json(request, access, body, schema)
    return media_type


def _is_file(schema: Schema) -> bool:
    if schema.get("format") == "binary":
        return True
    is_raw = "contentMediaType" in schema and "contentEncoding" not in schema
    return is_raw and kind_of(schema["contentMediaType"]) is None


def _has_only_fields(schema: Schema) -> bool:
    """Says whether `properties` tells all about the body, so that each can be an argument of its own."""
    if schema.keys() & {*IN_PLACE, "patternProperties"}:
        return False
    if schema.get("additionalProperties", False) is not False:
        return False
    return kinds_of(schema) == {"object"} and bool(schema.get("properties"))


def _add_body_argument(request: Request, body: JsonObject, schema: Schema) -> Argument:
    """Declares one argument that holds the whole body."""
    description = as_text(body.get("description")) or as_text(schema.get("description")) or "What to send."
    described = {**schema, "description": description}
    return request.add_argument("body", described, place="request", required=body.get("required") is True)


def _add_field_arguments(request: Request, body: JsonObject, schema: Schema) -> dict[str, Argument]:
    """Declares an argument for each field of the body, and gives them by the API's names."""
    required = as_list(schema.get("required"))
    # Documents mostly leave `required` off a body that is needed, so only an outright false counts.
    if body.get("required") is False:
        required = []
    arguments = {}
    for name, field in schema["properties"].items():
        arguments[name] = request.add_argument(name, as_dict(field), place="body", required=name in required)
    return arguments


def _take_credentials(request: Request, access: Access, schema: Schema) -> dict[str, str]:
    """Removes from `schema` the fields that sign the caller in, and gives the expression for each by name."""
    properties = as_dict(schema.get("properties"))
    required = as_list(schema.get("required"))
    credentials = {}
    for name, field in properties.items():
        if not re.fullmatch(r"[\w-]+", name):
            continue
        expression = access.credential(request, "body", name, as_dict(field), required=name in required)
        if expression is not None:
            credentials[name] = expression
    if credentials:
        schema["properties"] = without(properties, *credentials)
        schema["required"] = [name for name in required if name not in credentials]
    return {name: expression for name, expression in credentials.items() if expression}


def _add_text(request: Request, body: JsonObject, schema: Schema, media_type: str) -> None:
    if not kinds_of(schema) <= {"string", "any"}:
        reason = f"Its body must be built as {shown(media_type)}, and there is no JSON form of it."
        raise Unconvertible(reason)
    argument = _add_body_argument(request, body, {**schema, "type": "string"})
    request.keywords.append(f"data={argument.read}")


def _add_json(request: Request, access: Access, body: JsonObject, schema: Schema) -> None:
    # Asked first, since the credentials may be its only fields.
    has_only_fields = _has_only_fields(schema)
    credentials = _take_credentials(request, access, schema)
    if has_only_fields:
        _add_json_fields(request, body, schema)
    elif credentials:
        argument = _add_body_argument(request, body, {**schema, "type": "object"})
        request.body.append(f"body = dict({argument.read} or {{}})")
    else:
        argument = _add_body_argument(request, body, schema)
        request.keywords.append(f"json={argument.read}")
        return
    for name, expression in credentials.items():
        variable = request.locals.claim(local_name(name))
        request.body += [
            f"{variable} = {expression}",
            f"if {variable}:",
            f"    body[{literal(name)}] = {variable}",
        ]
    request.keywords.append("json=body")


def _add_json_fields(request: Request, body: JsonObject, schema: Schema) -> None:
    fields = _add_field_arguments(request, body, schema)
    not_renamed = [literal(name) for name, argument in fields.items() if name == argument.name]
    request.body += bracketed("fields = [", not_renamed, "]")
    request.body.append("body = {name: air.args[name] for name in fields if name in air.args}")
    for name, argument in fields.items():
        if name != argument.name:
            key = literal(argument.name)
            request.body += [f"if {key} in air.args:", f"    body[{literal(name)}] = air.args[{key}]"]


def _add_form(
    request: Request, access: Access, body: JsonObject, schema: Schema, encoding: JsonObject
) -> None:
    if schema.get("properties"):
        _add_form_fields(request, access, body, schema, encoding)
    elif schema.get("additionalProperties") is False:
        return
    else:
        argument = _add_body_argument(request, body, {**schema, "type": "object"})
        request.body.append(f"fields = {request.call('spread', argument.read)}")
    request.keywords.append("data=fields")


def _add_multipart(
    request: Request, access: Access, body: JsonObject, schema: Schema, encoding: JsonObject
) -> None:
    properties = as_dict(schema.get("properties"))
    if not properties:
        raise Unconvertible("Its multipart body lists no fields.")
    files = [name for name, field in properties.items() if _holds_file(field)]
    needed = [name for name in files if name in as_list(schema.get("required"))]
    if len(files) == len(properties):
        needed = needed or files[:1]
    request.notes += [f"Left out the optional file {shown(name)}." for name in files if name not in needed]
    _add_form_fields(request, access, body, {**schema, "properties": without(properties, *files)}, {})
    if not needed:
        request.keywords.append(f"files={request.call('parts', 'fields')}")
        return
    entries = [
        _file_entry(request, name, as_dict(properties[name]), as_dict(encoding.get(name))) for name in needed
    ]
    request.body += bracketed("files = {", entries, "}")
    request.keywords += ["data=fields", "files=files"]


def _add_form_fields(
    request: Request, access: Access, body: JsonObject, schema: Schema, encoding: JsonObject
) -> None:
    credentials = _take_credentials(request, access, schema)
    entries = [f"{literal(name)}: {expression}" for name, expression in credentials.items()]
    for name, argument in _add_field_arguments(request, body, schema).items():
        entries.append(_form_entry(request, name, argument, as_dict(encoding.get(name))))
    request.body += bracketed("fields = {", entries, "}")


def _form_entry(request: Request, name: str, argument: Argument, rules: JsonObject) -> str:
    # An object goes as JSON, unless the document says how to spread it.
    if kinds_of(argument.schema) == {"object"} and not rules.keys() & {"style", "explode"}:
        rules = {"content": {"application/json": {}}}
    return field_entry(request, name, argument, rules)


def _file_entry(request: Request, name: str, field: Schema, rules: JsonObject) -> str:
    """Declares a file's text and name as arguments. Raises Unconvertible unless it is one file of text."""
    description = as_text(field.get("description"))
    listed = as_text(rules.get("contentType") or field.get("contentMediaType")) or "*/*"
    media_type = body_type(listed.replace("application/octet-stream", "*/*").split(","))
    if media_type is None or kinds_of(field) != {"string"} or _NOT_TEXT.search(f"{name} {description}"):
        raise Unconvertible(_UPLOAD)
    content = {"type": "string", "description": f"The file's content, as text. {description}".strip()}
    file_name = {"type": "string", "minLength": 1, "description": "The file's name, with its ending."}
    read_content = request.add_argument(name, content, place="body", required=True).read
    read_name = request.add_argument(f"{name}_name", file_name, place="upload", required=True).read
    request.notes.append(f"The file {shown(name)} can only be text, which the model writes.")
    if "*" in media_type:
        return f"{literal(name)}: ({read_name}, {read_content})"
    return f"{literal(name)}: ({read_name}, {read_content}, {literal(media_type.strip())})"


def _holds_file(field: Json) -> bool:
    # In a multipart body, a field of which nothing is said is raw bytes.
    return field == {} or any(_is_file(part) for _, part in subschemas(field))
