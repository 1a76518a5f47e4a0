"""The OpenAPI document, and the page that shows it."""

import json
from collections import defaultdict
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe
from ninja import NinjaAPI
from ninja.operation import Operation
from pydantic import BaseModel, Field

from console.api.errors import CODES
from console.middleware import POLICY

Schema = dict[str, Any]
ERRORS = {
    401: "The key is missing, wrong or revoked.",
    403: "The key may not do this.",
    404: "There is no such thing in the key's service.",
    409: "It has changed, or the Idempotency-Key was used for another call.",
    413: "The body is too large.",
    422: "The request needs correcting.",
}


class Reason(BaseModel):
    code: str
    message: str


class Error(BaseModel):
    error: Reason
    problems: list[dict[str, Any]] = Field(description="{file, line, column, severity, code, message}")


class DocumentedApi(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__

    def document(self) -> Schema:
        document: Schema = json.loads(json.dumps(self.get_openapi_schema(path_prefix="/api/v1/")))
        error = Error.model_json_schema(ref_template="#/components/schemas/{model}")
        document["components"]["schemas"] |= {**error.pop("$defs"), "Error": error}
        content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
        for _, _, operation in _operations(document):
            for status, meaning in ERRORS.items():
                operation["responses"][str(status)] = {"description": meaning, "content": content}
        return document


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


def _operations(document: Schema) -> list[tuple[str, str, Schema]]:
    return [(path, *each) for path, methods in document["paths"].items() for each in methods.items()]


def _describe(operation: Schema, document: Schema) -> dict[str, Any]:
    status, answer = min(operation["responses"].items())
    parameters = [each for each in operation["parameters"] if each["in"] != "path"]
    return {
        "description": operation["description"],
        "needs_manage": "ManageKey" in operation["security"][0],
        "tables": {
            "Parameters": [_field(each["name"], each["schema"], each["required"]) for each in parameters],
            "Body": _fields(_content(operation.get("requestBody", {})), document),
            f"Answer ({status})": _fields(_content(answer), document),
        },
    }


def _content(message: Schema) -> Schema:
    return message["content"]["application/json"]["schema"] if "content" in message else {}


def _fields(schema: Schema, document: Schema, prefix: str = "") -> list[dict[str, Any]]:
    """An object's fields, each followed by those inside it."""
    schema = schema.get("anyOf", [schema])[0]
    if "items" in schema:
        return _fields(schema["items"], document, prefix.removesuffix(".") + "[].")
    if "$ref" in schema:
        schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    rows = []
    for name, inner in schema.get("properties", {}).items():
        rows.append(_field(prefix + name, inner, name in schema.get("required", ())))
        rows += _fields(inner, document, f"{prefix}{name}.")
    return rows


def _field(name: str, schema: Schema, required: bool) -> dict[str, Any]:
    kinds = [
        each.get("type", "object" if "$ref" in each else "any") for each in schema.get("anyOf", [schema])
    ]
    note = schema.get("description") or ", ".join(schema.get("enum", ()))
    return {"name": name, "type": " or ".join(kinds), "required": required, "note": note}
