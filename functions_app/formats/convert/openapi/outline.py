"""Lists a document's operations, for what has to be known of them all before any is converted."""

from dataclasses import dataclass

from functions_app.formats.convert.drafts import as_dict, as_list, as_text
from functions_app.formats.convert.openapi.references import resolve_or_empty
from functions_app.json_types import Json, JsonObject

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")


@dataclass(frozen=True)
class Operation:
    """One method at one path."""

    method: str
    path: str
    path_item: JsonObject
    details: JsonObject

    @property
    def servers(self) -> Json:
        return self.details.get("servers") or self.path_item.get("servers")

    @property
    def parameters(self) -> list[Json]:
        return as_list(self.path_item.get("parameters")) + as_list(self.details.get("parameters"))


def paths_of(document: JsonObject) -> JsonObject:
    return {path: item for path, item in as_dict(document.get("paths")).items() if not path.startswith("x-")}


def operations_at(path: str, path_item: JsonObject) -> list[Operation]:
    by_method = {key: value for key, value in path_item.items() if key.lower() in _METHODS}
    by_method |= as_dict(path_item.get("additionalOperations"))
    return [Operation(method.upper(), path, path_item, as_dict(value)) for method, value in by_method.items()]


def operations_of(document: JsonObject) -> list[Operation]:
    operations = []
    for path, given in paths_of(document).items():
        operations += operations_at(path, resolve_or_empty(document, given))
    return operations


def field_names(document: JsonObject, operation: Operation) -> set[str]:
    """Names an operation's parameters and the fields of its body, with those that it inherits directly."""
    names = {as_text(resolve_or_empty(document, each).get("name")) for each in operation.parameters}
    body = resolve_or_empty(document, operation.details.get("requestBody"))
    for media in as_dict(body.get("content")).values():
        schema = resolve_or_empty(document, as_dict(media).get("schema"))
        for part in [schema, *as_list(schema.get("allOf"))]:
            names.update(as_dict(resolve_or_empty(document, part).get("properties")))
    return names
