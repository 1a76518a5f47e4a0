"""The YAML editor's form that appends an entry."""

from django.http import HttpRequest

from functions_app.actions.errors import Invalid
from functions_app.formats.functions_yaml.custom import METHODS
from functions_app.formats.functions_yaml.templates import kinds, new_entry
from functions_app.integrations import PROVIDERS
from functions_app.json_types import JsonObject
from functions_app.models import Agent
from functions_app.operations import OPERATIONS, Argument
from functions_app.queries.connections import accounts_of

# Objects and unions are written in the file.
TYPES = ("string", "integer", "number", "boolean", "any")


def entry_choices(agent: Agent) -> dict[str, object]:
    """Returns what the form's lists offer, as context for its template."""
    accounts = [
        account for account in accounts_of(agent) if account.connected and PROVIDERS[account.provider].actions
    ]
    if len(accounts) == 1:
        # There is nothing to choose.
        accounts = []
    return {"kinds": kinds(), "types": TYPES, "methods": METHODS, "accounts": accounts}


def posted_entry(request: HttpRequest) -> JsonObject:
    """Builds the entry that the form describes.

    The page sends only the fields of the chosen kind, and the file's own check judges them.
    """
    fields = {name: value.strip() for name, value in request.POST.dict().items()}
    template = kinds().get(fields.get("kind", ""))
    if template is None:
        raise Invalid("Choose what the function does.")
    return new_entry(
        template,
        name=fields.get("name", ""),
        description=fields.get("description", ""),
        arguments=_posted_arguments(fields),
        options=_posted_options(fields),
    )


def _posted_arguments(fields: dict[str, str]) -> list[Argument]:
    """Reads the rows, whose inputs are named like `name:1` and `type:1`, and leaves out blank ones."""
    rows = [name.removeprefix("name:") for name in fields if name.startswith("name:")]
    arguments = [
        Argument(
            name=fields[f"name:{row}"],
            description=fields.get(f"description:{row}", ""),
            type=fields.get(f"type:{row}", ""),
        )
        for row in rows
    ]
    return [argument for argument in arguments if argument.name or argument.description]


def _posted_options(fields: dict[str, str]) -> dict[str, str]:
    """Reads the inputs that are named after keys of `execution`, and leaves out blank ones."""
    names = ["url", "method"]
    for operation in OPERATIONS.values():
        # The template holds the required ones.
        names += [key.name for key in operation.keys if not key.required]
    return {name: fields[name] for name in names if fields.get(name)}
