"""The editor's parameters table. It rewrites the editor's text, and saves nothing."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.urls import path
from django.views.decorators.http import require_POST
from pydantic import TypeAdapter, ValidationError

from functions_app.actions.actors import Actor
from functions_app.formats.function.parameters_table import (
    KINDS,
    OTHER,
    Row,
    TableError,
    read_table,
    write_table,
)
from functions_app.formats.text import clean_text

ROWS = TypeAdapter(list[Row])
BLANK = Row(None, "", "string", "", required=True, choices="")


@require_POST
def table(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Gives the table of the posted definition or, with rows, the definition as they change it."""
    text = clean_text(request.POST.get("definition", ""))
    try:
        if "rows" in request.POST:
            rows = ROWS.validate_json(request.POST["rows"])
            return JsonResponse({"text": write_table(text, request.POST.get("description", ""), rows)})
        description, rows = read_table(text)
    except TableError as error:
        return JsonResponse({"refusal": str(error)})
    except ValidationError:
        return JsonResponse({"refusal": "The table could not be read. Close it and open it again."})
    context = {"description": description, "rows": rows, "blank": BLANK, "kinds": KINDS, "other": OTHER}
    return JsonResponse({"html": render_to_string("editor/parameters.html", context)})


routes = [path("-/parameters/", table, name="parameters_table")]
