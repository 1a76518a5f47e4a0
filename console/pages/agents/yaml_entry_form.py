"""The YAML editor's form that appends an entry."""

from typing import Any

from django.http import HttpRequest

from functions_app.actions.errors import Invalid
from functions_app.formats.functions_yaml.custom import METHODS
from functions_app.formats.functions_yaml.templates import kinds
from functions_app.integrations import PROVIDERS
from functions_app.models import Agent
from functions_app.queries.connections import accounts_of

# Objects and unions are written in the file.
TYPES = ("string", "integer", "number", "boolean", "any")


def entry_choices(agent: Agent) -> dict[str, Any]:
    accounts = [each for each in accounts_of(agent) if each.connected and PROVIDERS[each.provider].actions]
    return {
        "kinds": kinds(),
        "types": TYPES,
        "methods": METHODS,
        "accounts": accounts if len(accounts) > 1 else [],
    }


def posted_entry(request: HttpRequest) -> dict[str, Any]:
    """The page sends only the fields of the chosen kind. The file's own check judges them."""
    fields = {name: value.strip() for name, value in request.POST.dict().items()}
    if (kind := kinds().get(fields.get("kind", ""))) is None:
        raise Invalid("Choose what the function does.")
    rows = (name.removeprefix("name:") for name in fields if name.startswith("name:"))
    arguments = [
        {part: fields.get(f"{part}:{row}", "") for part in ("name", "type", "description")} for row in rows
    ]
    return kind.entry(
        fields.get("name", ""),
        fields.get("description", ""),
        [each for each in arguments if each["name"] or each["description"]],
        **{name: fields.get(name) for name in ("url", "method", "step", "bindingId")},
    )
