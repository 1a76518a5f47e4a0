from django.urls import URLPattern, URLResolver, include, path

from console.pages import (
    account,
    agents,
    audit,
    bundle,
    connect,
    convert,
    deleted_functions,
    drafts,
    editor,
    editor_runs,
    editor_save,
    first_run,
    function_files,
    function_list,
    functions,
    history,
    integrations,
    invitation,
    keys,
    knowledge,
    layout,
    locks,
    members,
    model,
    overrides,
    parameters,
    platform,
    playground,
    restoring,
    run_form,
    runs,
    single_sign_on,
    steps,
    two_factor,
    users,
    variables,
    vault,
    yaml_editor,
)

# A service's functions and the globals have the same pages.
function_pages = [
    *function_list.routes,
    *functions.routes,
    *function_files.routes,
    *convert.routes,
    *drafts.routes,
    *editor.routes,
    *editor_save.routes,
    *editor_runs.routes,
    *parameters.routes,
    *run_form.routes,
    *history.routes,
    *restoring.routes,
    *deleted_functions.routes,
    *overrides.routes,
]
agent_pages = [
    *agents.routes,
    *steps.routes,
    *yaml_editor.routes,
    *history.agent_routes,
    *restoring.agent_routes,
    *variables.routes,
    *locks.routes,
    *integrations.routes,
    *playground.routes,
    *connect.routes,
]
settings_pages = [*members.routes, *audit.routes, *keys.routes, *bundle.routes]

service_pages: list[URLPattern | URLResolver] = [
    path("", layout.service_home, name="home"),
    path("functions/", include(function_pages)),
    path("agents/", include(agent_pages)),
    path("knowledge/", include(knowledge.routes)),
    path("runs/", include(runs.routes)),
    path("settings/", layout.settings_home, name="settings"),
    path("settings/", include(settings_pages)),
]

platform_pages: list[URLPattern | URLResolver] = [
    *platform.routes,
    *users.routes,
    *audit.routes,
    *model.routes,
    *vault.routes,
    path("functions/", include(function_pages)),
]

account_pages: list[URLPattern | URLResolver] = [
    *account.routes,
    path("two-factor/", include(two_factor.routes)),
    path("oidc/", include(single_sign_on.routes)),
]

urlpatterns = [
    path("", layout.home, name="home"),
    path("setup/<str:token>/", first_run.first_run, name="first_run"),
    path("invitations/<str:token>/", invitation.invitation, name="invitation"),
    path("accounts/", include(account_pages)),
    path("s/<slug:service>/", include((service_pages, "service"))),
    path("platform/", include((platform_pages, "platform")), {"service": None}),
]

handler400 = "console.pages.errors.bad_request"
handler403 = "console.pages.errors.forbidden"
handler404 = "console.pages.errors.not_found"
handler429 = "console.accounts.too_many_requests"
handler500 = "console.pages.errors.server_error"
