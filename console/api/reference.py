"""The OpenAPI document, and the page that shows it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.text import get_text_list
from django.views.decorators.http import require_safe
from ninja import NinjaAPI
from ninja.operation import Operation
from pydantic import BaseModel, Field

from console.api.errors import CODES
from console.api.keys import PlatformKey
from console.middleware import POLICY
from functions_app.actions.key_actors import SERVICE_HEADER
from functions_app.json_types import JsonObject

ERRORS = {
    401: "The key is missing, wrong or revoked.",
    403: "The key may not do this.",
    404: "There is no such service, or no such thing in it.",
    409: "It has changed, or the Idempotency-Key was used for another call.",
    413: "The body is too large.",
    422: "The request needs correcting.",
    503: "The database fails. Try again after the seconds in Retry-After.",
}
SERVICE_PARAMETER = {
    "in": "header",
    "name": SERVICE_HEADER,
    "required": False,
    "schema": {"type": "string", "description": "The service's slug. A platform key must send it."},
}
# Most of the platform's routes are a service's too, and their descriptions are written for a service.
ON_THE_PLATFORM = "Here it acts on the platform's own, which all services share, in place of a service's."


class Reason(BaseModel):
    code: str
    message: str


class Error(BaseModel):
    error: Reason
    problems: list[JsonObject] = Field(description="{file, line, column, severity, code, message}")


@dataclass(frozen=True)
class _Row:
    """A parameter or a field, as the page lists it."""

    name: str
    type: str
    required: bool
    note: str


class DocumentedApi(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        name = operation.view_func.__name__
        if isinstance(operation.auth_callbacks[0], PlatformKey):
            return f"platform_{name}"
        return name

    def document(self) -> JsonObject:
        """Builds the OpenAPI document, with what ninja cannot know: the header, and the errors."""
        # A copy in plain JSON, where ninja's own has numbers as the keys of `responses`.
        document: JsonObject = json.loads(json.dumps(self.get_openapi_schema(path_prefix="/api/v1/")))
        error = Error.model_json_schema(ref_template="#/components/schemas/{model}")
        document["components"]["schemas"] |= {**error.pop("$defs"), "Error": error}
        content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
        for path, _, operation in _operations(document):
            if _key_of(operation) == "PlatformKey":
                _mark_as_the_platforms(
                    operation, shared=path.replace("/platform", "", 1) in document["paths"]
                )
            else:
                operation["parameters"].append(SERVICE_PARAMETER)
            for status, meaning in ERRORS.items():
                operation["responses"][str(status)] = {"description": meaning, "content": content}
        return document


def _key_of(operation: JsonObject) -> str:
    """Gives the name of the class in keys.py that guards a route."""
    [name] = operation["security"][0]
    return str(name)


def _mark_as_the_platforms(operation: JsonObject, *, shared: bool) -> None:
    operation["tags"] = [f"Platform: {tag.lower()}" for tag in operation["tags"]]
    if shared:
        operation["description"] += f"\n\n{ON_THE_PLATFORM}"


@require_safe
def openapi(request: HttpRequest, api: DocumentedApi) -> HttpResponse:
    return JsonResponse(api.document())


@require_safe
def reference(request: HttpRequest, api: DocumentedApi) -> HttpResponse:
    document = api.document()
    subjects = defaultdict(list)
    for path, method, operation in _operations(document):
        route = {"path": path, "method": method.upper(), **_describe(operation, document)}
        subjects[operation["tags"][0]].append(route)
    errors = [(status, CODES[status], meaning) for status, meaning in ERRORS.items()]
    page = render_to_string("api/reference.html", {"subjects": dict(subjects), "errors": errors})
    return HttpResponse(page, headers={"Content-Security-Policy": POLICY})


def _operations(document: JsonObject) -> Iterator[tuple[str, str, JsonObject]]:
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield path, method, operation


def _describe(operation: JsonObject, document: JsonObject) -> dict[str, object]:
    """Gives what the page shows of one route."""
    success = min(operation["responses"])
    parameters = [
        _row(parameter["name"], parameter["schema"], document, required=parameter["required"])
        for parameter in operation["parameters"]
        if parameter["in"] != "path"
    ]
    body = _json_schema(operation.get("requestBody", {}))
    answer = _json_schema(operation["responses"][success])
    summary, *paragraphs = operation["description"].split("\n\n")
    return {
        "summary": summary,
        "paragraphs": paragraphs,
        "key": _key_of(operation),
        "tables": {
            "Parameters": parameters,
            "Body": _field_rows(body, document),
            f"Answer ({success})": _field_rows(answer, document),
        },
    }


def _json_schema(message: JsonObject) -> JsonObject:
    """Gives the schema of a request's or an answer's body, which is empty if it has no body."""
    if "content" not in message:
        return {}
    schema: JsonObject = message["content"]["application/json"]["schema"]
    return schema


def _field_rows(schema: JsonObject, document: JsonObject, prefix: str = "") -> list[_Row]:
    """Lists an object's fields, each followed by those inside it."""
    schema = _alternatives(schema, document)[0]
    if "items" in schema:
        return _field_rows(schema["items"], document, prefix.removesuffix(".") + "[].")
    required_names = schema.get("required", ())
    rows = []
    for name, inner in schema.get("properties", {}).items():
        rows.append(_row(prefix + name, inner, document, required=name in required_names))
        rows += _field_rows(inner, document, f"{prefix}{name}.")
    return rows


def _row(name: str, schema: JsonObject, document: JsonObject, *, required: bool) -> _Row:
    alternatives = _alternatives(schema, document)
    type_names = [alternative.get("type", "any") for alternative in alternatives]
    note = schema.get("description", "")
    choices = [f"`{choice}`" for alternative in alternatives for choice in alternative.get("enum", ())]
    if choices:
        note = f"{get_text_list(choices, 'or')}. {note}"
    return _Row(name, " or ".join(type_names), required, note)


def _alternatives(schema: JsonObject, document: JsonObject) -> list[JsonObject]:
    return [_followed(alternative, document) for alternative in schema.get("anyOf", [schema])]


def _followed(schema: JsonObject, document: JsonObject) -> JsonObject:
    """Gives the schema that a reference names, or else the schema itself."""
    if "$ref" not in schema:
        return schema
    named: JsonObject = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    return named
