from allauth.account import views as account
from django.urls import URLPattern, URLResolver, include, path

from console.pages import agents, editor, first_run, functions, knowledge, layout, platform, variables

# A service's functions and the globals have the same pages. No name starts with "-".
function_pages = [
    path("", functions.function_list, name="functions"),
    path("-/new/", functions.new, name="new_function"),
    path("-/upload/", functions.upload, name="upload_functions"),
    path("<slug:name>/", editor.editor, name="editor"),
    path("<slug:name>/check/", editor.check, name="check_function"),
    path("<slug:name>/save/", editor.save, name="save_function"),
    path("<slug:name>/run/", editor.run, name="run_function"),
    path("<slug:name>/discard/", editor.discard, name="discard_function_draft"),
    path("<slug:name>/clone/", functions.clone, name="clone_function"),
    path("<slug:name>/rename/", functions.rename, name="rename_function"),
    path("<slug:name>/delete/", functions.delete, name="delete_function"),
    path("<slug:name>/download/", functions.download, name="download_function"),
]

agent_pages = [
    path("", agents.agent_list, name="agents"),
    path("-/new/", agents.new, name="new_agent"),
    path("<slug:slug>/", agents.edit, name="agent"),
    path("<slug:slug>/delete/", agents.delete, name="delete_agent"),
    path("<slug:slug>/variables/", variables.variables, name="variables"),
    path("<slug:slug>/variables/paste/", variables.paste, name="paste_variables"),
]

knowledge_pages = [
    path("", knowledge.knowledge, name="knowledge"),
    path("upload/", knowledge.upload, name="upload_documents"),
    path("paste/", knowledge.paste, name="paste_document"),
    path("<int:id>/", knowledge.document, name="document"),
    path("<int:id>/delete/", knowledge.delete, name="delete_document"),
]

service_pages: list[URLPattern | URLResolver] = [
    path("", layout.service_home, name="home"),
    path("functions/", include(function_pages)),
    path("agents/", include(agent_pages)),
    path("knowledge/", include(knowledge_pages)),
]

platform_pages: list[URLPattern | URLResolver] = [
    path("", platform.services, name="services"),
    path("services/new/", platform.new_service, name="new_service"),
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
