"""Chooses the media types that a request sends and asks for."""

import re

from functions_app.formats.convert.drafts import as_dict, as_list, as_text
from functions_app.formats.convert.openapi.references import request_schema, resolve_or_empty
from functions_app.formats.convert.openapi.request import Request
from functions_app.formats.convert.python_text import literal
from functions_app.formats.schema.structure import shorten
from functions_app.json_types import JsonObject

# The kinds of body that a function can send, in order of preference, with the media types of each.
_KINDS = {
    "json": r"[\w.-]+/([\w.*+-]+\+)?json|(\*|application)/\*",
    "form": r"application/x-www-form-urlencoded",
    "multipart": r"multipart/form-data",
    "text": r"text/[\w.+-]+|application/([\w.-]+\+)?(xml|yaml|x-yaml|graphql|sql|x-ndjson|jwt)",
}
# As in application/json;version=2, application/vnd.shop.v2+json and application/vnd.shop.2030-01-01+json.
_VERSION = re.compile(r";\s*([\w-]*version|v)=|[.-](v\d[\d.]*|\d{4}-\d\d-\d\d)(\+|$)", re.IGNORECASE)
_IN_PROSE = r"application/[\w.+-]*\w(?:; ?[\w-]+=[\w.-]*\w)*"


def kind_of(media_type: str) -> str | None:
    """Gives the kind of body that a media type stands for, or None for a file."""
    for kind, pattern in _KINDS.items():
        if re.fullmatch(pattern, _bare(media_type)):
            return kind
    return None


def body_type(offered: list[str]) -> str | None:
    """Chooses among the media types that an operation takes. Gives None if all are files."""
    for kind in _KINDS:
        of_kind = [media_type for media_type in offered if kind_of(media_type) == kind]
        plain = [media_type for media_type in of_kind if _bare(media_type) == "application/json"]
        if of_kind:
            return [*filter(_VERSION.search, of_kind), *plain, *of_kind][0]
    return None


def add_content_type(request: Request, document: JsonObject, parameter: JsonObject, sent: str | None) -> None:
    """Sets Content-Type where `air` would not set the right one. `sent` is the body's media type, if any."""
    declared = _declared(document, parameter)
    if sent is None:
        if declared and parameter.get("required") is True:
            request.put("header", "Content-Type", literal(declared[0]))
        return
    kind = kind_of(sent)
    fitting = [media_type for media_type in [*declared, sent] if kind_of(media_type) == kind]
    special = [media_type for media_type in fitting if _is_special(media_type)]
    if special and kind != "multipart":
        request.put("header", "Content-Type", literal(special[0]))


def add_accept(request: Request, document: JsonObject, parameter: JsonObject, operation: JsonObject) -> None:
    """Asks for what the operation requires, or else for what a model reads best."""
    declared = _declared(document, parameter)
    offered = _success_types(document, as_dict(operation.get("responses")))
    if offered and not any("json" in media_type or kind_of(media_type) for media_type in offered):
        request.answers_with_file = True
        note = f"It answers with a file ({shorten(offered[0])}), so the reply only says that one came."
        request.notes.append(note)
    elif not declared:
        offered += _versions_in_prose(operation) + _versions_in_prose(as_dict(document.get("info")))
    is_required = parameter.get("required") is True
    if declared and is_required:
        wanted = _worth_asking_for(declared) or declared[:1]
    else:
        wanted = _worth_asking_for(declared + offered)
    if wanted:
        request.put("header", "Accept", literal(wanted[0]))
    elif is_required:
        request.notes.append("It requires an Accept header, but names no value for it. Add that to the code.")


def _versions_in_prose(owner: JsonObject) -> list[str]:
    """Finds "Accept: ..." in a description. Without a version, that is mostly one choice of several."""
    mentioned = re.findall(rf"Accept: ?({_IN_PROSE})", as_text(owner.get("description")))
    return list(filter(_VERSION.search, mentioned))


def _bare(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def _is_special(media_type: str) -> bool:
    """Says whether it tells more than the Content-Type that `json=` or `data=` sets."""
    without_charset = re.sub(r";\s*charset=[^;]*", "", media_type.lower()).strip()
    is_usual = without_charset in ("application/json", "application/x-www-form-urlencoded")
    return not is_usual and "*" not in media_type


def _worth_asking_for(choices: list[str]) -> list[str]:
    """Gives the JSON types, any with a version first. Of others, one with a version or the only one."""
    # A wildcard and a stream of bytes both stand for any type.
    exact = [choice for choice in choices if "*" not in choice and choice != "application/octet-stream"]
    json_types = [choice for choice in exact if "json" in choice]
    if json_types:
        return [*filter(_VERSION.search, json_types), *json_types]
    if len(set(choices)) == 1:
        return exact
    return list(filter(_VERSION.search, exact))


def _declared(document: JsonObject, parameter: JsonObject) -> list[str]:
    """Gives the values that a header's parameter names: a default, or else samples, or else any in prose."""
    schema = request_schema(document, parameter.get("schema"), [])
    examples = [resolve_or_empty(document, each) for each in as_dict(parameter.get("examples")).values()]
    samples = [parameter.get("example"), *as_list(schema.get("examples"))]
    samples += [example.get("value") for example in examples]
    sources = [
        [schema.get("const"), schema.get("default")],
        samples + as_list(schema.get("enum")),
        re.findall(_IN_PROSE, f"{parameter.get('description')} {schema.get('description')}"),
    ]
    for values in sources:
        media_types = [text for text in map(as_text, values) if "/" in text and text != "*/*"]
        if media_types:
            return media_types
    return []


def _success_types(document: JsonObject, responses: JsonObject) -> list[str]:
    statuses = [status for status in responses if status.startswith("2")] or ["default"]
    media_types: list[str] = []
    for status in statuses:
        response = resolve_or_empty(document, responses.get(status))
        media_types += as_dict(response.get("content")).keys()
    return media_types
