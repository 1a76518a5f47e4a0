"""Lists a document's operations. Some things have to be known of them all before any is converted."""

from dataclasses import dataclass

from functions_app.formats.convert.drafts import Unconvertible, as_dict, as_list, as_text
from functions_app.formats.convert.openapi.references import resolve, resolve_or_empty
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


def operations_of(document: JsonObject) -> tuple[list[Operation], dict[str, Unconvertible]]:
    """Gives the operations, and by its path the reason for each item that cannot be read."""
    operations = []
    unread = {}
    for path, given in as_dict(document.get("paths")).items():
        if path.startswith("x-"):
            continue
        try:
            operations += _operations_at(path, resolve(document, given))
        except Unconvertible as reason:
            unread[path] = reason
    return operations, unread


def _operations_at(path: str, path_item: JsonObject) -> list[Operation]:
    by_method = {key: value for key, value in path_item.items() if key.lower() in _METHODS}
    by_method |= as_dict(path_item.get("additionalOperations"))
    return [Operation(method.upper(), path, path_item, as_dict(value)) for method, value in by_method.items()]


def field_names(document: JsonObject, operation: Operation) -> set[str]:
    """Names an operation's parameters and the fields of its body, with those that it inherits directly."""
    names = {as_text(resolve_or_empty(document, each).get("name")) for each in operation.parameters}
    body = resolve_or_empty(document, operation.details.get("requestBody"))
    for media in as_dict(body.get("content")).values():
        schema = resolve_or_empty(document, as_dict(media).get("schema"))
        for part in [schema, *as_list(schema.get("allOf"))]:
            names.update(as_dict(resolve_or_empty(document, part).get("properties")))
    return names
