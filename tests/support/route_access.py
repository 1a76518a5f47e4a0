"""Who may use each route. test_every_route.py walks them all, and fails for one that has no line here."""

from typing import NamedTuple

# In rising order. The stranger is signed in, and the admin of another service.
PEOPLE = ("anonymous", "stranger", "viewer", "editor", "admin", "owner")


class Needs(NamedTuple):
    """The first of PEOPLE who may send a GET, and a POST. None for a route that takes no GET."""

    get: str | None
    post: str
    # What those who may use it get instead of a page, when the walk's scene does not suit it.
    answer: int | None = None


PUBLIC = Needs("anonymous", "anonymous")
SIGNED_IN = Needs("stranger", "stranger")
VIEWER = Needs("viewer", "editor")  # viewers read it; only editors may post to it
EDITOR = Needs("editor", "editor")
EDITOR_POSTS = Needs(None, "editor")
ADMIN = Needs("admin", "admin")
ADMIN_POSTS = Needs(None, "admin")
PLATFORM = Needs("owner", "owner")

# By route name. The platform's copies of a service's function and variable pages are PLATFORM.
PAGES = {
    "home": SIGNED_IN,
    "first_run": PUBLIC._replace(answer=404),
    "invitation": PUBLIC._replace(answer=403),
    "account": SIGNED_IN,
    "account_login": PUBLIC,
    "account_logout": PUBLIC,
    "account_inactive": PUBLIC,
    "account_reauthenticate": SIGNED_IN,
    "account_change_password": SIGNED_IN,
    "account_set_password": SIGNED_IN,
    "account_reset_password": PUBLIC,
    "account_reset_password_done": PUBLIC,
    "account_reset_password_from_key": PUBLIC,
    "mfa_index": SIGNED_IN,
    "mfa_authenticate": PUBLIC,
    "mfa_reauthenticate": SIGNED_IN,
    "mfa_activate_totp": SIGNED_IN,
    "mfa_deactivate_totp": SIGNED_IN._replace(answer=404),
    "mfa_view_recovery_codes": SIGNED_IN._replace(answer=404),
    "mfa_generate_recovery_codes": SIGNED_IN,
    "sso_sign_in": Needs(None, "anonymous", answer=404),
    "openid_connect_callback": PUBLIC._replace(answer=404),
    "oauth_callback": PUBLIC,
    "sso_link": Needs(None, "stranger"),
    "sso_unlink": Needs(None, "stranger"),
    # Functions
    "service:home": VIEWER,
    "service:functions": VIEWER,
    "service:new_function": EDITOR,
    "service:new_library": EDITOR,
    "service:module_members": VIEWER,
    "service:upload_functions": EDITOR,
    "service:clone_function": EDITOR,
    "service:rename_function": EDITOR,
    "service:delete_function": EDITOR,
    "service:download_function": VIEWER,
    "service:convert": EDITOR,
    "service:editor": VIEWER,
    "service:check_function": EDITOR_POSTS,
    "service:save_function": EDITOR_POSTS,
    "service:run_function": EDITOR_POSTS,
    "service:discard_function_draft": EDITOR_POSTS,
    "service:parameters_table": EDITOR_POSTS,
    "service:arguments_to_remember": EDITOR_POSTS,
    "service:test_function": EDITOR_POSTS,
    "service:keep_as_test": EDITOR_POSTS,
    "service:expect_results": EDITOR_POSTS,
    "service:drop_tests": EDITOR_POSTS,
    "service:deleted_functions": VIEWER,
    "service:draft": EDITOR._replace(answer=404),
    "service:bring_back_function": EDITOR_POSTS,
    "service:history": VIEWER,
    "service:restore_function": EDITOR,
    "service:compare_function": VIEWER,
    "service:merge_function": EDITOR_POSTS._replace(answer=404),
    "service:dismiss_update": EDITOR_POSTS._replace(answer=404),
    # Agents
    "service:agents": VIEWER,
    "service:new_agent": EDITOR,
    "service:agent": VIEWER,
    # The walk's agent has a connection. An editor may delete one that has neither that nor a lock.
    "service:delete_agent": Needs("editor", "admin"),
    "service:steps": VIEWER,
    "service:new_step": EDITOR,
    "service:step": VIEWER,
    "service:move_step": EDITOR_POSTS,
    "service:delete_step": EDITOR,
    "service:yaml_editor": VIEWER,
    "service:check_yaml": EDITOR_POSTS,
    "service:save_yaml": EDITOR_POSTS,
    "service:add_yaml": EDITOR_POSTS,
    "service:run_yaml": EDITOR_POSTS,
    "service:discard_yaml": EDITOR_POSTS,
    "service:yaml_history": VIEWER,
    "service:restore_yaml": EDITOR,
    "service:step_yaml_editor": VIEWER,
    "service:check_step_yaml": EDITOR_POSTS,
    "service:save_step_yaml": EDITOR_POSTS,
    "service:add_step_yaml": EDITOR_POSTS,
    "service:run_step_yaml": EDITOR_POSTS,
    "service:discard_step_yaml": EDITOR_POSTS,
    "service:step_yaml_history": VIEWER,
    "service:restore_step_yaml": EDITOR,
    "service:variables": VIEWER,
    "service:paste_variables": EDITOR,
    "service:add_variable": EDITOR,
    "service:lock_variable": ADMIN,
    "service:sign_in_variable": ADMIN,
    "service:share_variable": EDITOR,
    "service:integrations": VIEWER,
    "service:new_connection": ADMIN,
    "service:connection": ADMIN,
    "service:verify_connection": ADMIN_POSTS,
    "service:disconnect": ADMIN,
    "service:playground": VIEWER,
    "service:playground_offer": EDITOR,
    "service:playground_new": EDITOR_POSTS,
    "service:playground_say": EDITOR_POSTS,
    "service:playground_retry": EDITOR_POSTS,
    "service:playground_call": EDITOR_POSTS,
    "service:connect": VIEWER,
    # The service's variables
    "service:shared_variables": VIEWER,
    "service:add_shared_variable": EDITOR,
    "service:paste_shared_variables": EDITOR,
    "service:sign_in_shared_variable": ADMIN,
    "service:lock_shared_variable": ADMIN._replace(answer=404),
    # Knowledge and runs
    "service:knowledge": VIEWER,
    "service:upload_documents": EDITOR,
    "service:paste_document": EDITOR,
    "service:document": VIEWER,
    "service:delete_document": EDITOR,
    "service:runs": VIEWER,
    "service:run": VIEWER,
    "service:run_as_test": EDITOR_POSTS,
    # Settings
    "service:settings": VIEWER,
    "service:members": VIEWER,
    "service:invite": ADMIN,
    "service:revoke_invitation": ADMIN,
    "service:member_role": ADMIN,
    "service:remove_member": ADMIN,
    "service:audit": ADMIN,
    "service:keys": VIEWER,
    "service:new_key": ADMIN,
    "service:revoke_key": ADMIN,
    "service:bundle": VIEWER,
    "service:export_bundle": VIEWER,
    # Platform
    "platform:services": PLATFORM,
    "platform:new_service": PLATFORM,
    "platform:rename_service": PLATFORM,
    "platform:delete_service": PLATFORM,
    "platform:users": PLATFORM,
    "platform:reset_link": PLATFORM,
    "platform:user_promote": PLATFORM,
    "platform:user_demote": PLATFORM,
    "platform:user_deactivate": PLATFORM,
    "platform:user_reactivate": PLATFORM,
    "platform:user_two-factor-off": PLATFORM,
    "platform:audit": PLATFORM,
    "platform:model": PLATFORM,
    "platform:remove_model": PLATFORM,
    "platform:vault": PLATFORM,
    "platform:new_vault_key": PLATFORM,
}

OPEN, CALL_KEY, MANAGE_KEY = "no key", "call key", "manage key"

# By path, for every method that it takes.
API = {
    "healthz": OPEN,
    "api/v1/": OPEN,
    "api/v1/openapi.json": OPEN,
    "api/v1/docs": OPEN,
    "api/v1/agents/<agent>/tools": CALL_KEY,
    "api/v1/agents/<agent>/calls": CALL_KEY,
    "api/v1/agents/<agent>/conversations/<id>": CALL_KEY,
    "api/v1/functions": MANAGE_KEY,
    "api/v1/functions/<name>": MANAGE_KEY,
    "api/v1/libraries": MANAGE_KEY,
    "api/v1/libraries/<name>": MANAGE_KEY,
    "api/v1/agents": MANAGE_KEY,
    "api/v1/agents/<agent>": MANAGE_KEY,
    "api/v1/agents/<agent>/variables": MANAGE_KEY,
    "api/v1/agents/<agent>/variables/<name>": MANAGE_KEY,
    "api/v1/agents/<agent>/connections": MANAGE_KEY,
    "api/v1/agents/<agent>/connections/<id>": MANAGE_KEY,
    "api/v1/agents/<agent>/share-variable": MANAGE_KEY,
    "api/v1/variables": MANAGE_KEY,
    "api/v1/variables/<name>": MANAGE_KEY,
    "api/v1/bundle": MANAGE_KEY,
    "api/v1/runs": MANAGE_KEY,
    "api/v1/runs/<id>": MANAGE_KEY,
    "api/v1/knowledge": MANAGE_KEY,
    "api/v1/knowledge/<id>": MANAGE_KEY,
    "mcp/<agent>": CALL_KEY,
    # Not found until the operator sets its token; tests/production/test_serving.py goes on from there.
    "metrics": OPEN,
}
