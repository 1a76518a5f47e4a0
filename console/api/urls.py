"""The API's own URLconf."""

from django.urls import path

from console.api import (
    agents,
    bundle,
    calls,
    connections,
    conversations,
    functions,
    knowledge,
    libraries,
    prompts,
    replays,
    runs,
    trials,
    variables,
)
from console.api.bodies import BodyParser
from console.api.errors import REFUSALS, refusal
from console.api.health import health
from console.api.keys import ManageKey
from console.api.reference import DocumentedApi, openapi, reference

# A router needs a `manage` key unless it says otherwise.
api = DocumentedApi(
    title="AirScript Console", version="1", auth=ManageKey(), parser=BodyParser(), openapi_url=None
)
SUBJECTS = (
    calls,
    conversations,
    functions,
    libraries,
    prompts,
    replays,
    trials,
    agents,
    variables,
    connections,
    bundle,
    runs,
    knowledge,
)
for subject in SUBJECTS:
    api.add_router("", subject.router)
for kind in REFUSALS:
    api.add_exception_handler(kind, lambda request, error: refusal(error))

urlpatterns = [
    path("healthz", health),
    path("api/v1/openapi.json", openapi, {"api": api}),
    path("api/v1/docs", reference, {"api": api}),
    path("api/v1/", api.urls),
]
