"""The routes of all pages. The API and MCP have their own: see asgi.py."""

from django.urls import URLPattern, URLResolver, include, path

from console.pages import approvals, layout, run_form
from console.pages.accounts import first_run, invitation, sign_in, single_sign_on, two_factor
from console.pages.agents import (
    connect,
    duplicating,
    integrations,
    overview,
    playground,
    prompt_field,
    steps,
    yaml_editor,
)
from console.pages.functions import (
    completion,
    convert,
    deleted,
    drafts,
    editor,
    editor_runs,
    editor_save,
    files,
    history,
    lifecycle,
    listing,
    overrides,
    parameters,
    recent_runs,
    replays,
    restoring,
    trials,
)
from console.pages.knowledge import documents, editing, uploads
from console.pages.platform import new_service, playground_model, search_by_meaning, services, users, vault
from console.pages.prompts import for_prompts
from console.pages.prompts import listing as prompts
from console.pages.runs import log
from console.pages.settings import alerts, audit, bundle, keys, members, privacy, store
from console.pages.variables import adding, locks, sharing, sign_in_callback
from console.pages.variables import listing as variables
from console.pages.variables import sign_in as oauth

# A service's functions and the globals have the same pages.
function_pages = [
    *listing.routes,
    *recent_runs.routes,
    *lifecycle.routes,
    *files.routes,
    *convert.routes,
    *drafts.routes,
    *editor.routes,
    *editor_save.routes,
    *editor_runs.routes,
    *completion.routes,
    *parameters.routes,
    *run_form.routes,
    *history.routes,
    *restoring.routes,
    *deleted.routes,
    *overrides.routes,
    *replays.routes,
]
prompt_pages = [
    *prompts.routes,
    *for_prompts(
        *lifecycle.routes,
        *editor.routes,
        *editor_save.routes,
        *history.routes,
        *restoring.routes,
        *overrides.routes,
    ),
]
agent_pages = [
    *overview.routes,
    *duplicating.routes,
    *prompt_field.routes,
    *steps.routes,
    *yaml_editor.routes,
    *history.agent_routes,
    *restoring.agent_routes,
    *variables.agent_routes,
    *adding.agent_routes,
    *locks.agent_routes,
    *sharing.agent_routes,
    *oauth.agent_routes,
    *integrations.routes,
    *playground.routes,
    *connect.routes,
]
# A service's variables and the platform's have the same pages.
variable_pages = [*variables.routes, *adding.routes, *locks.routes, *oauth.routes]
settings_pages = [
    *members.routes,
    *audit.routes,
    *keys.routes,
    *bundle.routes,
    *alerts.routes,
    *store.routes,
    *privacy.routes,
]

service_pages: list[URLPattern | URLResolver] = [
    path("", layout.service_home, name="home"),
    path("functions/", include(function_pages)),
    path("agents/", include(agent_pages)),
    path("prompts/", include(prompt_pages)),
    path("variables/", include(variable_pages)),
    path("knowledge/", include([*documents.routes, *editing.routes, *uploads.routes])),
    path("runs/", include(log.routes)),
    path("approvals/", include(approvals.routes)),
    path("settings/", layout.settings_home, name="settings"),
    path("settings/", include(settings_pages)),
]

platform_pages: list[URLPattern | URLResolver] = [
    *services.routes,
    *new_service.routes,
    *users.routes,
    *keys.routes,
    *audit.routes,
    *alerts.routes,
    *playground_model.routes,
    *search_by_meaning.routes,
    *vault.routes,
    path("variables/", include(variable_pages)),
    path("functions/", include([*function_pages, *trials.routes])),
    path("prompts/", include([*prompt_pages, *for_prompts(*trials.routes)])),
]

account_pages: list[URLPattern | URLResolver] = [
    *sign_in.routes,
    path("two-factor/", include(two_factor.routes)),
    path("oidc/", include(single_sign_on.routes)),
]

urlpatterns = [
    path("", layout.home, name="home"),
    path("setup/<str:token>/", first_run.first_run, name="first_run"),
    path("invitations/<str:token>/", invitation.invitation, name="invitation"),
    path("accounts/", include(account_pages)),
    *sign_in_callback.routes,
    path("s/<slug:service>/", include((service_pages, "service"))),
    path("platform/", include((platform_pages, "platform")), {"service": None}),
]

handler400 = "console.pages.errors.bad_request"
handler403 = "console.pages.errors.forbidden"
handler404 = "console.pages.errors.not_found"
handler429 = "console.accounts.too_many_requests"
handler500 = "console.pages.errors.server_error"
