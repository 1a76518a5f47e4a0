"""The API's own URLconf."""

from django.urls import path

from console.api import (
    agents,
    alerts,
    approvals,
    bundle,
    calls,
    connections,
    conversations,
    erasures,
    functions,
    knowledge,
    libraries,
    prompts,
    replays,
    runs,
    search_by_meaning,
    services,
    store,
    trials,
    variables,
)
from console.api.bodies import BodyParser
from console.api.errors import REFUSALS, refusal
from console.api.health import health
from console.api.hooks import elevenlabs, retell, vapi
from console.api.keys import ManageKey, PlatformKey
from console.api.reference import DocumentedApi, openapi, reference

# A router needs a `manage` key unless it says otherwise.
api = DocumentedApi(
    title="AirScript Console", version="1", auth=ManageKey(), parser=BodyParser(), openapi_url=None
)
SERVICE_ROUTERS = (
    calls.router,
    conversations.router,
    vapi.router,
    retell.router,
    elevenlabs.router,
    functions.router,
    libraries.router,
    prompts.router,
    replays.router,
    agents.router,
    variables.agent_router,
    variables.router,
    connections.router,
    bundle.router,
    runs.router,
    approvals.router,
    alerts.router,
    store.router,
    erasures.router,
    knowledge.router,
)
# Here the actor has no service, so a router that is in both lists acts on the globals.
PLATFORM_ROUTERS = (
    services.router,
    functions.router,
    libraries.router,
    prompts.router,
    replays.router,
    trials.router,
    variables.router,
    bundle.router,
    alerts.router,
    search_by_meaning.router,
)
for router in SERVICE_ROUTERS:
    api.add_router("", router)
for router in PLATFORM_ROUTERS:
    api.add_router("platform", router, auth=PlatformKey(), url_name_prefix="platform")
for kind in REFUSALS:
    api.add_exception_handler(kind, lambda request, error: refusal(error))

urlpatterns = [
    path("healthz", health),
    path("api/v1/openapi.json", openapi, {"api": api}),
    path("api/v1/docs", reference, {"api": api}),
    path("api/v1/", api.urls),
]
