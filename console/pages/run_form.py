"""The run panel's form: an input for each of a schema's arguments, and values for this run."""

import json
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest

VALUE_PREFIX = "variable:"


@dataclass(frozen=True)
class ArgumentInput:
    name: str
    # "text" is sent as a string; "number", "choice" and "json" hold JSON.
    kind: str
    type_label: str
    description: str
    required: bool
    nullable: bool
    # Each choice's JSON and its label.
    choices: list[tuple[str, str]]


def argument_inputs(parameters: dict[str, Any]) -> list[ArgumentInput]:
    required = parameters.get("required", [])
    return [
        _input(name, schema if isinstance(schema, dict) else {}, name in required)
        for name, schema in parameters.get("properties", {}).items()
    ]


def typed_values(request: HttpRequest) -> dict[str, str]:
    fields = request.POST.dict().items()
    return {
        name.removeprefix(VALUE_PREFIX): value
        for name, value in fields
        if name.startswith(VALUE_PREFIX) and value
    }


def _input(name: str, schema: dict[str, Any], required: bool) -> ArgumentInput:
    declared = schema.get("type", [])
    types = [declared] if isinstance(declared, str) else declared
    main = [each for each in types if each != "null"]
    options = schema.get("enum") or ([True, False] if main == ["boolean"] else [])
    kinds = {"string": "text", "integer": "number", "number": "number"}
    return ArgumentInput(
        name,
        kind="choice" if options else kinds.get(" ".join(main), "json"),
        type_label=" or ".join(types) or "JSON",
        description=schema.get("description", ""),
        required=required,
        nullable="null" in types,
        choices=[_choice(option) for option in options],
    )


def _choice(option: Any) -> tuple[str, str]:
    text = json.dumps(option, ensure_ascii=False)
    return text, option if isinstance(option, str) else text
