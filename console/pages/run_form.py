"""The run panel's form: an input for each of a schema's arguments, and what of a run may be remembered."""

import json
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.http import require_POST

from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_toolbox
from functions_app.airscript.credentials import is_secret_name, looks_like_credential
from functions_app.formats.schema.arguments import InvalidArguments, check_arguments
from functions_app.formats.schema.structure import Schema, Targets, branches, types_of
from functions_app.models import Role
from vault.masking import Redactor

VALUE_PREFIX = "variable:"
# In characters of JSON. A browser has a few megabytes for every function together.
LONGEST_REMEMBERED = 20_000


@dataclass(frozen=True)
class ArgumentInput:
    name: str
    # "text" is sent as a string; "number", "choice" and "json" hold JSON.
    kind: str
    # Without "null". Empty when any type will do.
    types: list[str]
    description: str
    required: bool
    nullable: bool
    # Each choice's JSON and its label.
    choices: list[tuple[str, str]]

    @property
    def label(self) -> str:
        """Its type. Strict schemas spell an optional argument as a required one that may be null."""
        kinds = " or ".join(self.types) or "JSON"
        return kinds if self.required and not self.nullable else f"{kinds}, optional"

    @property
    def blank(self) -> str:
        """The JSON that an empty input sends, or nothing to leave the argument out."""
        if self.required and self.nullable:
            return "null"
        return '""' if self.required and self.kind == "text" else ""


def argument_inputs(parameters: Schema) -> list[ArgumentInput]:
    targets = Targets(parameters)
    parts = branches(parameters, targets, {"allOf"})
    required = {name for part in parts for name in part.get("required", [])}
    schemas: dict[str, Any] = {}
    for part in parts:
        for name, schema in part.get("properties", {}).items():
            schemas.setdefault(name, schema)
    return [_input(name, schema, targets, name in required) for name, schema in schemas.items()]


def _input(name: str, schema: Any, targets: Targets, required: bool) -> ArgumentInput:
    forms = branches(schema, targets, {"allOf", "anyOf", "oneOf"}) if isinstance(schema, dict) else []
    declared = dict.fromkeys(each for form in forms for each in types_of(form))
    types = [each for each in declared if each != "null"]
    options = _options(forms)
    choices = dict(_choice(option) for option in options if option is not None)
    return ArgumentInput(
        name,
        kind="choice" if choices else _kind(types),
        types=types,
        description=next((form["description"] for form in forms if "description" in form), ""),
        required=required,
        nullable="null" in declared or None in options,
        choices=list(choices.items()),
    )


def _options(forms: list[Schema]) -> list[Any]:
    """Every value that an argument may have, or none if one of its forms is open-ended."""
    options: list[Any] = []
    for form in forms:
        types = set(types_of(form)) - {"null"}
        if "const" in form:
            options.append(form["const"])
        elif "enum" in form:
            options += form["enum"]
        elif types == {"boolean"}:
            options += [True, False]
        elif types:
            return []
    return options


def _kind(types: list[str]) -> str:
    if types == ["string"]:
        return "text"
    return "number" if types and set(types) <= {"integer", "number"} else "json"


def _choice(option: Any) -> tuple[str, str]:
    text = json.dumps(option, ensure_ascii=False)
    return text, option if isinstance(option, str) else text


def typed_values(request: HttpRequest) -> dict[str, str]:
    fields = request.POST.dict().items()
    return {
        name.removeprefix(VALUE_PREFIX): value
        for name, value in fields
        if name.startswith(VALUE_PREFIX) and value
    }


@require_POST
def arguments_to_remember(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Gives the posted arguments that a browser may store: none that holds a secret or a typed variable."""
    actor.require(Role.EDITOR)
    try:
        arguments = check_arguments({}, request.POST.get("arguments"))
    except InvalidArguments:
        return JsonResponse({"arguments": None})
    redactor = Redactor.named(typed_values(request), _secrets_of(actor, request.POST.get("agent", "")))
    kept = {name: value for name, value in arguments.items() if _may_be_stored({name: value}, redactor)}
    return JsonResponse({"arguments": json.dumps(kept, indent=2, ensure_ascii=False)})


def _secrets_of(actor: Actor, agent: str) -> dict[str, str]:
    if not agent or actor.scope is None:
        return {}
    variables = get_toolbox(actor, agent).variables
    return {name: variable.value for name, variable in variables.items() if variable.secret}


def _may_be_stored(argument: dict[str, Any], redactor: Redactor) -> bool:
    if len(json.dumps(argument, ensure_ascii=False)) > LONGEST_REMEMBERED:
        return False
    return not _looks_secret(argument) and redactor.value(argument) == argument


def _looks_secret(value: Any) -> bool:
    if isinstance(value, dict):
        return any(is_secret_name(name) or _looks_secret(item) for name, item in value.items())
    if isinstance(value, list):
        return any(_looks_secret(item) for item in value)
    return isinstance(value, str) and looks_like_credential(value)


routes = [path("-/arguments/", arguments_to_remember, name="arguments_to_remember")]
