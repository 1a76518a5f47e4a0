"""An operation's request body, as arguments and the code that sends them."""

import re
from typing import Any
from urllib.parse import quote

from functions_app.formats.convert.drafts import Unconvertible, as_dict, as_list, as_text
from functions_app.formats.convert.names import local_name
from functions_app.formats.convert.openapi.access import Access
from functions_app.formats.convert.openapi.references import request_schema
from functions_app.formats.convert.openapi.request import Argument, Request
from functions_app.formats.convert.openapi.values import field_entry, kinds_of
from functions_app.formats.convert.python_text import bracketed, literal, whole
from functions_app.formats.convert.schemas import mend_schema
from functions_app.formats.schema.structure import IN_PLACE, Schema, shorten, subschemas, without
from functions_app.formats.yaml.source import shown

_UPLOAD = "It uploads a file, and a model can pass only text."
# In order of preference.
_KINDS = {
    "json": r"application/json",
    "other json": r"[\w.-]+/([\w.*+-]+\+)?json|(\*|application)/\*",
    "form": r"application/x-www-form-urlencoded",
    "multipart": r"multipart/form-data",
    "text": r"text/[\w.+-]+|application/([\w.-]+\+)?(xml|yaml|x-yaml|graphql|sql|x-ndjson|jwt)",
}


def kind_of(media_type: str) -> str | None:
    bare = media_type.partition(";")[0].strip().lower()
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, bare)), None)


def add_body(request: Request, access: Access, body: dict[str, Any]) -> None:
    if not (content := as_dict(body.get("content"))):
        return
    chosen = next(((kind, each) for kind in _KINDS for each in content if kind_of(each) == kind), None)
    if chosen is None:
        raise Unconvertible(f"Its body is {shorten(', '.join(content))}. {_UPLOAD}")
    kind, media_type = chosen
    media = as_dict(content[media_type])
    inlined = request_schema(access.document, media.get("schema"), request.notes)
    schema = mend_schema({"properties": {"body": inlined}}, request.notes)["properties"]["body"]
    if _is_file(schema):
        raise Unconvertible(_UPLOAD)
    if kind in ("form", "multipart"):
        encoding = as_dict(media.get("encoding"))
        _add_form(request, access, body, schema, encoding, is_multipart=kind == "multipart")
        return
    if kind != "json" and "*" not in media_type:
        request.put("header", "Content-Type", literal(media_type))
    if kind != "text":
        _add_json(request, access, body, schema)
    elif kinds_of(schema) <= {"string", "any"}:
        request.keywords.append(f"data={_whole(request, body, {**schema, 'type': 'string'}).read}")
    else:
        raise Unconvertible(
            f"Its body must be built as {shown(media_type)}, and there is no JSON form of it."
        )


def _is_file(schema: Any) -> bool:
    given = as_dict(schema)
    is_raw = "contentMediaType" in given and "contentEncoding" not in given
    return given.get("format") == "binary" or (is_raw and kind_of(given["contentMediaType"]) is None)


def _has_only_fields(schema: Schema) -> bool:
    is_open = (
        schema.keys() & {*IN_PLACE, "patternProperties"}
        or schema.get("additionalProperties", False) is not False
    )
    return kinds_of(schema) == {"object"} and bool(schema.get("properties")) and not is_open


def _whole(request: Request, body: dict[str, Any], schema: Schema) -> Argument:
    description = as_text(body.get("description")) or as_text(schema.get("description")) or "What to send."
    required = body.get("required") is True
    return request.add_argument(
        "body", {**schema, "description": description}, place="request", required=required
    )


def _fields(request: Request, body: dict[str, Any], schema: Schema) -> dict[str, Argument]:
    # Documents mostly leave `required` off a body that is needed, so only an outright false counts.
    needed = [] if body.get("required") is False else as_list(schema.get("required"))
    return {
        name: request.add_argument(name, as_dict(each), place="body", required=name in needed)
        for name, each in schema["properties"].items()
    }


def _take_credentials(request: Request, access: Access, schema: Schema) -> dict[str, str]:
    """Removes them from `schema`. Gives the expression for each by its name."""
    properties, required = as_dict(schema.get("properties")), as_list(schema.get("required"))
    credentials = {
        name: access.fill(request, "body", name, required=name in required)
        for name, each in properties.items()
        if re.fullmatch(r"[\w-]+", name) and access.is_credential("body", name, as_dict(each))
    }
    if credentials:
        schema["properties"] = without(properties, *credentials)
        schema["required"] = [name for name in required if name not in credentials]
    return credentials


def _add_json(request: Request, access: Access, body: dict[str, Any], schema: Schema) -> None:
    has_only_fields = _has_only_fields(schema)
    credentials = _take_credentials(request, access, schema)
    if has_only_fields:
        _add_json_fields(request, body, schema)
    elif credentials:
        request.body.append(
            f"body = dict({_whole(request, body, {**schema, 'type': 'object'}).read} or {{}})"
        )
    else:
        request.keywords.append(f"json={_whole(request, body, schema).read}")
        return
    for name, expression in credentials.items():
        key = request.locals.claim(local_name(name))
        request.body += [f"{key} = {expression}", f"if {key}:", f"    body[{literal(name)}] = {key}"]
    request.keywords.append(f"json={request.with_integers('body', schema)}")


def _add_json_fields(request: Request, body: dict[str, Any], schema: Schema) -> None:
    fields = _fields(request, body, schema)
    same = [literal(name) for name, argument in fields.items() if name == argument.name]
    request.body += bracketed("fields = [", same, "]")
    request.body.append("body = {name: air.args[name] for name in fields if name in air.args}")
    for name, argument in fields.items():
        if name != argument.name:
            key = literal(argument.name)
            request.body += [f"if {key} in air.args:", f"    body[{literal(name)}] = air.args[{key}]"]


def _add_form(
    request: Request,
    access: Access,
    body: dict[str, Any],
    schema: Schema,
    encoding: dict[str, Any],
    *,
    is_multipart: bool,
) -> None:
    if is_multipart:
        schema = _without_files(request, schema)
    if schema.get("properties"):
        credentials = _take_credentials(request, access, schema)
        entries = [f"{literal(name)}: {expression}" for name, expression in credentials.items()]
        entries += [
            _form_entry(request, name, argument, as_dict(encoding.get(name)), is_multipart=is_multipart)
            for name, argument in _fields(request, body, schema).items()
        ]
        request.body += bracketed("fields = {", entries, "}")
    elif is_multipart:
        raise Unconvertible("Its multipart body lists no fields.")
    elif schema.get("additionalProperties") is False:
        return
    else:
        argument = _whole(request, body, {**schema, "type": "object"})
        request.body.append(f"fields = {request.call('spread', argument.read)}")
    if is_multipart:
        request.setup.append("boundary = air.uuid()")
        request.put("header", "Content-Type", 'f"multipart/form-data; boundary={boundary}"')
    request.keywords.append(
        f"data={request.call('multipart', 'fields', 'boundary')}" if is_multipart else "data=fields"
    )


def _form_entry(
    request: Request, name: str, argument: Argument, rules: dict[str, Any], *, is_multipart: bool
) -> str:
    if is_multipart:
        name, rules = quote(whole(name), safe="[] $@:/"), {}
    if kinds_of(argument.schema) == {"object"} and not rules.keys() & {"style", "explode"}:
        rules = {"content": {"application/json": {}}}
    return field_entry(request, name, argument, rules)


def _without_files(request: Request, schema: Schema) -> Schema:
    properties = as_dict(schema.get("properties"))
    files = [
        name
        for name, each in properties.items()
        if each == {} or any(_is_file(part) for _, part in subschemas(each))
    ]
    if files and (len(files) == len(properties) or set(files) & set(schema.get("required", ()))):
        raise Unconvertible(_UPLOAD)
    request.notes += [f"Left out the optional file {shown(name)}." for name in files]
    return {**schema, "properties": {name: each for name, each in properties.items() if name not in files}}
