"""An operation's request body, as arguments and the code that sends them."""

import re
from urllib.parse import quote

from functions_app.formats.convert.drafts import Unconvertible, as_dict, as_list, as_text
from functions_app.formats.convert.names import local_name
from functions_app.formats.convert.openapi.access import Access
from functions_app.formats.convert.openapi.references import request_schema
from functions_app.formats.convert.openapi.request import Argument, Request
from functions_app.formats.convert.openapi.values import field_entry, kinds_of
from functions_app.formats.convert.python_text import bracketed, literal, whole
from functions_app.formats.convert.schemas import mend_argument
from functions_app.formats.schema.structure import IN_PLACE, Schema, shorten, subschemas, without
from functions_app.formats.yaml.source import shown
from functions_app.json_types import Json, JsonObject

_UPLOAD = "It uploads a file, and a model can pass only text."
# The kinds of body that a function can send, in order of preference, with the media types of each.
_KINDS = {
    "json": r"application/json",
    "other json": r"[\w.-]+/([\w.*+-]+\+)?json|(\*|application)/\*",
    "form": r"application/x-www-form-urlencoded",
    "multipart": r"multipart/form-data",
    "text": r"text/[\w.+-]+|application/([\w.-]+\+)?(xml|yaml|x-yaml|graphql|sql|x-ndjson|jwt)",
}


def kind_of(media_type: str) -> str | None:
    """Gives the kind of body that a media type stands for, or None for a file."""
    bare = media_type.partition(";")[0].strip().lower()
    for kind, pattern in _KINDS.items():
        if re.fullmatch(pattern, bare):
            return kind
    return None


def add_body(request: Request, access: Access, body: JsonObject) -> None:
    """Adds to the request the arguments and the code for an operation's `requestBody`, if it has one."""
    content = as_dict(body.get("content"))
    if not content:
        return
    kind, media_type = _preferred(content)
    media = as_dict(content[media_type])
    inlined = request_schema(access.document, media.get("schema"), request.notes)
    schema = mend_argument("body", inlined, request.notes)
    if _is_file(schema):
        raise Unconvertible(_UPLOAD)
    if kind == "form":
        _add_form(request, access, body, schema, as_dict(media.get("encoding")))
    elif kind == "multipart":
        _add_multipart(request, access, body, schema)
    elif kind == "text":
        _add_text(request, body, schema, media_type)
    else:
        if kind == "other json" and "*" not in media_type:
            request.put("header", "Content-Type", literal(media_type))
        _add_json(request, access, body, schema)


def _preferred(content: JsonObject) -> tuple[str, str]:
    """Chooses among the media types that the API takes, and gives the kind and the media type."""
    for kind in _KINDS:
        for media_type in content:
            if kind_of(media_type) == kind:
                return kind, media_type
    raise Unconvertible(f"Its body is {shorten(', '.join(content))}. {_UPLOAD}")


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
        if re.fullmatch(r"[\w-]+", name) and access.is_credential("body", name, as_dict(field)):
            credentials[name] = access.fill(request, "body", name, required=name in required)
    if credentials:
        schema["properties"] = without(properties, *credentials)
        schema["required"] = [name for name in required if name not in credentials]
    return credentials


def _add_text(request: Request, body: JsonObject, schema: Schema, media_type: str) -> None:
    if not kinds_of(schema) <= {"string", "any"}:
        reason = f"Its body must be built as {shown(media_type)}, and there is no JSON form of it."
        raise Unconvertible(reason)
    if "*" not in media_type:
        request.put("header", "Content-Type", literal(media_type))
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
    request.keywords.append(f"json={request.with_integers('body', schema)}")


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
        entries = _credential_entries(request, access, schema)
        for name, argument in _add_field_arguments(request, body, schema).items():
            entries.append(_form_entry(request, name, argument, as_dict(encoding.get(name))))
        request.body += bracketed("fields = {", entries, "}")
    elif schema.get("additionalProperties") is False:
        return
    else:
        argument = _add_body_argument(request, body, {**schema, "type": "object"})
        request.body.append(f"fields = {request.call('spread', argument.read)}")
    request.keywords.append("data=fields")


def _add_multipart(request: Request, access: Access, body: JsonObject, schema: Schema) -> None:
    schema = _without_files(request, schema)
    if not schema["properties"]:
        raise Unconvertible("Its multipart body lists no fields.")
    entries = _credential_entries(request, access, schema)
    for name, argument in _add_field_arguments(request, body, schema).items():
        # The name goes between quotes in the part's header.
        safe_name = quote(whole(name), safe="[] $@:/")
        entries.append(_form_entry(request, safe_name, argument, {}))
    request.body += bracketed("fields = {", entries, "}")
    request.setup.append("boundary = air.uuid()")
    request.put("header", "Content-Type", 'f"multipart/form-data; boundary={boundary}"')
    request.keywords.append(f"data={request.call('multipart', 'fields', 'boundary')}")


def _credential_entries(request: Request, access: Access, schema: Schema) -> list[str]:
    credentials = _take_credentials(request, access, schema)
    return [f"{literal(name)}: {expression}" for name, expression in credentials.items()]


def _form_entry(request: Request, name: str, argument: Argument, rules: JsonObject) -> str:
    # An object goes as JSON, unless the document says how to spread it.
    if kinds_of(argument.schema) == {"object"} and not rules.keys() & {"style", "explode"}:
        rules = {"content": {"application/json": {}}}
    return field_entry(request, name, argument, rules)


def _without_files(request: Request, schema: Schema) -> Schema:
    """Leaves out a multipart body's optional files. Raises Unconvertible if the operation needs one."""
    properties = as_dict(schema.get("properties"))
    files = [name for name, field in properties.items() if _holds_file(field)]
    if files:
        has_only_files = len(files) == len(properties)
        required_files = set(files) & set(schema.get("required", ()))
        if has_only_files or required_files:
            raise Unconvertible(_UPLOAD)
    request.notes += [f"Left out the optional file {shown(name)}." for name in files]
    return {**schema, "properties": without(properties, *files)}


def _holds_file(field: Json) -> bool:
    # In a multipart body, a field of which nothing is said is raw bytes.
    return field == {} or any(_is_file(part) for _, part in subschemas(field))
