"""A data folder that the first release wrote, with every kind of row in it, is whole after an upgrade."""

import html
import re

from tests.support import first_release
from tests.support.cast import PASSWORD
from tests.support.deployment import Remote
from tests.support.first_release import CALLER, LOCKED_TOKEN, MODEL_KEY, TOKEN
from tests.support.identity_provider import IdentityProvider
from tests.support.live import Console
from tests.support.model_server import scripted_model
from tests.support.syncing import write
from tests.support.visiting import app_code

# They come with Django and allauth, and the first release had no way to write to them.
NEVER_WRITTEN = {
    "account_emailaddress",
    "account_emailconfirmation",
    "auth_group",
    "auth_group_permissions",
    "socialaccount_socialapp",
    "socialaccount_socialtoken",
}
# The columns that an upgrade changes on purpose.
RESHAPED = {
    # A draft names its function by id.
    ("functions_app_draft", "subject"),
    # Bundled functions get their new texts, which makes every service's cache stale.
    ("functions_app_function", "head_id"),
    ("functions_app_service", "stamp"),
    # Passages are indexed anew.
    ("functions_app_passage", "heading_words"),
    ("functions_app_passage", "body_words"),
}
# A server that starts forgets those that have stopped.
FORGOTTEN = {"vault_keyholder"}
HANDED_OUT = first_release.handed_out()
PROMPT = "agents/desk/steps/book/prompt.md"


class Visitor(Remote):
    def page(self, path):
        return html.unescape(self.client.get(self.url + path).raise_for_status().text)

    def read(self, path):
        return self.api("GET", path).raise_for_status().json()

    def call(self, name, arguments, conversation="c-1", **options):
        body = {"name": name, "arguments": arguments, "conversation": conversation, "caller": CALLER}
        result = self.api("POST", "/agents/desk/calls", json=body, **options).raise_for_status().json()
        assert result["ok"], result
        return result

    @property
    def signed_in(self):
        return self.client.get(f"{self.url}/accounts/").is_success


def test_all_that_the_first_release_stored_is_whole(tmp_path, start_console, web_server, calcom, twilio):
    """One test, since every check needs the same upgraded console, which is slow to make."""
    shop, identity = web_server(), IdentityProvider(web_server())
    released = first_release.released_rows(first_release.stand_ins(shop, calcom, identity))
    old = Console(tmp_path / "old")
    first_release.install(old, released)

    console = start_console(AIRSCRIPT_DATA_DIR=str(old.data), **identity.variables)

    # Before any request, since requests change rows.
    upgraded = first_release.stored_rows(console)
    assert {table for table in upgraded if not released.get(table)} == NEVER_WRITTEN
    assert list(losses(released, upgraded)) == []

    owner = Visitor(console.url, HANDED_OUT["manage_key"])
    owner.sign_in()
    check_sign_ins(console.url)
    check_roles(owner)
    check_keys(console.url)
    check_functions(owner)
    check_bundled_functions(owner)
    check_histories(owner)
    check_drafts(owner)
    check_audit_log(owner)
    check_runs(owner)
    check_conversation(owner)
    check_variables(owner, shop)
    check_connections(owner, calcom, twilio)
    check_documents(owner)
    check_chat(owner, shop)
    check_push(console, tmp_path / "pushed")
    check_pull(console, tmp_path / "pulled")


def losses(released, upgraded):
    """Yields the table, row and column of each value that is gone or different."""
    for table in sorted(released.keys() - FORGOTTEN):
        rows_now = {primary_key(row): row for row in upgraded[table]}
        for row in released[table]:
            row_now = rows_now.get(primary_key(row), {})
            for column, value in row.items():
                is_kept = column in row_now and row_now[column] == value
                if not is_kept and (table, column) not in RESHAPED:
                    yield table, primary_key(row), column


def primary_key(row):
    return row.get("id") or row.get("session_key") or row["cache_key"]


def assert_shows(page, *texts):
    assert [text for text in texts if text not in page] == []


def check_sign_ins(url):
    viewer = Visitor(url, key=None, cookies={"airscript_session": HANDED_OUT["viewer_session"]})
    assert "viewer@example.com" in viewer.page("/accounts/")

    # The next code, which stays good for longer on a slow machine.
    assert passes_two_factor(url, lambda: app_code(HANDED_OUT["app_key"], steps_ahead=1))
    assert passes_two_factor(url, lambda: HANDED_OUT["recovery_code"])

    linked = Visitor(url, key=None)
    linked.page("/accounts/login/")
    linked.post("/accounts/oidc/login/")
    assert "editor@example.com" in linked.page("/accounts/")

    invited = Visitor(url, key=None)
    invited.submit(HANDED_OUT["invitation"], {"password": PASSWORD})
    assert "stock" in invited.page("/s/acme/functions/")

    deactivated = Visitor(url, key=None)
    deactivated.sign_in("left@example.com")
    assert not deactivated.signed_in


def passes_two_factor(url, code):
    admin = Visitor(url, key=None)
    admin.sign_in("admin@example.com")
    assert not admin.signed_in
    admin.post("/accounts/two-factor/code/", code=code())
    return admin.signed_in


def check_roles(owner):
    rows = owner.page("/s/acme/settings/members/").split("<tr")
    roles = {"admin": "Service admin", "editor": "Editor", "viewer": "Viewer", "invited": "Editor"}
    for name, role in roles.items():
        assert any(f"{name}@example.com" in row and role in row for row in rows), name


def check_keys(url):
    def status(key, path):
        return Remote(url, HANDED_OUT[key]).api("GET", path).status_code

    assert status("call_key", "/agents/desk/tools") == 200
    assert status("call_key", "/functions") == 403
    assert status("revoked_key", "/agents/desk/tools") == 401
    assert status("beta_key", "/functions/greeting") == 200
    assert status("beta_key", "/functions/stock") == 404


def check_functions(owner):
    origins = {each["name"]: each["origin"] for each in owner.read("/functions")["items"]}
    expected = {"stock": "service", "After": "service", "greeting": "override", "shared": "global"}
    assert expected.items() <= origins.items()
    assert owner.call("shared", {})["reply"] == "newer global"
    assert owner.call("greeting", {})["reply"] == "hello from Acme"
    assert "good day" in owner.page("/s/acme/functions/greeting/compare/")
    assert "retired" not in origins
    assert "retired" in owner.page("/s/acme/functions/-/deleted/")
    assert owner.client.get(f"{owner.url}/s/acme/functions/before/").headers["Location"].endswith("/After/")


def check_bundled_functions(owner):
    assert owner.read("/functions/lookup_order")["revision"] == 2
    assert "always sunny" in owner.read("/functions/get_weather")["code"]
    assert owner.api("GET", "/functions/create_ticket").status_code == 404


def check_histories(owner):
    assert_shows(owner.page("/s/acme/functions/stock/history/"), "A start", "first try")
    assert "The first text." in owner.page("/s/acme/agents/desk/functions.yaml/history/")


def check_drafts(owner):
    assert_shows(owner.page("/s/acme/functions/shared/"), "draft of the copy", "which was reset")
    renamed = owner.page("/s/acme/functions/After/")
    assert_shows(renamed, "draft of my own", '"name": "After"', "Agents still use what was saved")
    assert '"name": "Before"' not in renamed
    [stray] = re.findall(r"/s/acme/functions/-/drafts/\d+/", owner.page("/s/acme/functions/"))
    assert "stray own" in owner.page(stray)
    assert "draft of the global" in owner.page("/platform/functions/shared/")
    assert "<<<<<<< yours" in owner.page("/s/beta/functions/greeting/")
    assert "# mine" in owner.page("/s/acme/agents/desk/functions.yaml/")
    assert "# my step" in owner.page("/s/acme/agents/desk/steps/book/functions.yaml/")


def check_audit_log(owner):
    log = owner.page("/s/acme/settings/audit/")
    assert_shows(log, "retired", "closed", "Withdrawn", "locked_token")
    # The entries of its earlier name lead to the function too.
    rows = owner.page("/s/acme/settings/audit/?subject=Before").split("<tr")
    assert any("Before" in row and "/functions/After/" in row for row in rows)


def check_runs(owner):
    runs = HANDED_OUT["runs"]
    listed = owner.read("/runs")["items"]
    assert {run["source"] for run in listed} == {"api", "mcp", "editor", "playground"}
    assert set(runs.values()) <= {run["id"] for run in listed}
    pages = {run["id"]: owner.page(f"/s/acme/runs/{run['id']}/") for run in listed}
    assert_shows(pages[runs["succeeded"]], "asking for Açores", "/stock", "4 in Açores")
    assert "invalid_arguments" in pages[runs["failed"]]
    assert runs["declared"] in owner.page("/s/acme/runs/")


def check_conversation(owner):
    conversation = owner.read("/agents/desk/conversations/c-1")
    assert conversation["step"] == "book"
    assert conversation["variables"] == {"customer": 17, "topic": "a repair"}
    retried = owner.call("After", {}, headers={"Idempotency-Key": "once"})
    assert retried["run_id"] == HANDED_OUT["runs"]["retried"]


def check_variables(owner, shop):
    shop.route("/stock", "9")
    assert owner.call("stock", {"url": f"{shop.url}/stock"})["reply"] == "9 in Açores"
    sent = shop.requests[-1].headers
    assert (sent["X-Token"], sent["X-Locked"]) == (TOKEN, LOCKED_TOKEN)
    variables = {each["name"]: each for each in owner.read("/agents/desk/variables")["items"]}
    assert variables["locked_token"]["hosts"] == ["127.0.0.1"]
    assert "cleared_token" in variables


def check_connections(owner, calcom, twilio):
    """Both stand-ins refuse any credentials but those that were stored."""
    connections = owner.read("/agents/desk/connections")["items"]
    assert [each["connected"] for each in connections] == [False, True, True]
    calcom.add_booking("2099-01-05T10:00:00Z", phone=CALLER)
    assert "2099" in owner.call("my_bookings", {"event_type_id": "11"})["reply"]
    owner.call("text_caller", {"to": CALLER, "message": "See you."})
    assert twilio.messages == [{"To": CALLER, "From": twilio.number, "Body": "See you."}]


def check_documents(owner):
    def found(query):
        return owner.call("search_knowledge_base", {"query": query})["reply"]

    assert "The Wi-Fi is free." in found("Wi-Fi")
    assert "The Wi-Fi is free." in found("wifi")
    assert "The Wi-Fi is free." in found("guest networks")
    assert "九時に開きます" in found("営業")
    assert "휴무입니다" in found("매장")
    assert "The café opens" in found("café")
    assert "The café opens" in found("cafe")
    assert "九時に開きます" in found("東京")
    assert "휴무입니다" in found("서울")
    assert "is open" not in found("sauna")


def check_chat(owner, shop):
    playground = "/s/acme/agents/desk/playground/"
    page = owner.page(playground)
    assert_shows(page, "Anyone there?", "hello from Acme", "Welcome to Acme.")
    scripted_model(shop, ["Still here."])
    conversation = re.search(r'data-conversation="(.+?)"', page)[1]
    answer = owner.post(f"{playground}say/", conversation=conversation, text="And now?", ask="on")
    assert "Still here." in answer.text
    assert shop.requests[-1].headers["Authorization"] == f"Bearer {MODEL_KEY}"


def check_push(console, folder):
    """It needs no pull first, since the console still knows what it last shared."""
    write(folder, HANDED_OUT["folder"] | {PROMPT: "Offer three times.\n"})
    sync(console, "push", folder)


def check_pull(console, folder):
    """The first release once shared this text, so the pull overwrites it and keeps no copy."""
    write(folder, {PROMPT: "Offer a time.\n"})
    sync(console, "pull", folder)
    paths = [path for path in folder.glob("*/**/*") if path.is_file()]
    pulled = {str(path.relative_to(folder)): path.read_text(encoding="utf-8") for path in paths}
    assert pulled == HANDED_OUT["folder"] | {PROMPT: "Offer three times.\n"}


def sync(console, command, folder):
    done = console.run(command, folder, AIRSCRIPT_URL=console.url, AIRSCRIPT_API_KEY=HANDED_OUT["manage_key"])
    assert done.returncode == 0, done
