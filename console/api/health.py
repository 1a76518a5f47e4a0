"""/healthz, which tells load balancers and monitors whether the database answers."""

from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe

from console.api.errors import error_response
from functions_app.database import in_database
from functions_app.models import Service


@require_safe
async def health(request: HttpRequest) -> HttpResponse:
    try:
        await in_database(Service.objects.exists)
    except Error:
        return error_response(503, "The database does not answer.")
    return JsonResponse({"ok": True})
