from allauth.account import views as account
from django.urls import URLPattern, URLResolver, include, path

from console.pages import (
    agents,
    bundle,
    connect,
    convert,
    editor,
    first_run,
    functions,
    history,
    integrations,
    keys,
    knowledge,
    layout,
    model,
    overrides,
    parameters,
    platform,
    playground,
    runs,
    steps,
    variables,
    yaml_editor,
)

# A service's functions and the globals have the same pages.
function_pages = [
    *functions.routes,
    *convert.routes,
    *editor.routes,
    *parameters.routes,
    *history.routes,
    *overrides.routes,
]
agent_pages = [
    *agents.routes,
    *steps.routes,
    *yaml_editor.routes,
    *history.agent_routes,
    *variables.routes,
    *integrations.routes,
    *playground.routes,
    *connect.routes,
]
settings_pages = [*keys.routes, *bundle.routes]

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
    *model.routes,
    path("functions/", include(function_pages)),
]

account_pages = [
    path("login/", account.login, name="account_login"),
    path("logout/", account.logout, name="account_logout"),
    path("inactive/", account.account_inactive, name="account_inactive"),
    path("password/", account.password_change, name="account_change_password"),
]

urlpatterns = [
    path("", layout.home, name="home"),
    path("setup/<str:token>/", first_run.first_run, name="first_run"),
    path("accounts/", include(account_pages)),
    path("s/<slug:service>/", include((service_pages, "service"))),
    path("platform/", include((platform_pages, "platform")), {"service": None}),
]

handler400 = "console.pages.errors.bad_request"
handler403 = "console.pages.errors.forbidden"
handler404 = "console.pages.errors.not_found"
handler500 = "console.pages.errors.server_error"
