"""Writes `first_release_data/`, by using the first release's own code through its pages, API and commands.

It is a test only to have the stand-in servers. The suite does not collect it, and it needs git's history.
"""

import re
import shutil
import socket
import subprocess

from functions_app.models import Role
from tests.support import first_release
from tests.support.api_agent import files
from tests.support.cast import PASSWORD, make_pair
from tests.support.deployment import Remote, bootstrap
from tests.support.first_release import CALLER, FIXTURE, KEY_FILES, LOCKED_TOKEN, MODEL_KEY, TOKEN, as_yaml
from tests.support.identity_provider import IdentityProvider
from tests.support.live import AIRSCRIPT
from tests.support.model_server import scripted_model
from tests.support.paths import ROOT
from tests.support.visiting import app_code, shown_codes, shown_link

RELEASE = "d1ecb54"
STOCK = """\
print("asking for", air.get_config("region"))
headers = {"X-Token": air.get_config("token"), "X-Locked": air.get_config("locked_token")}
count = await air.http_get(air.args["url"], headers=headers)
air.reply_to_llm(f"{count} in {air.get_config('region')}")"""
STOCK_TESTS = """\
- name: reports the count
  args: {url: "https://stock.example.com/"}
  variables: {region: Faro, token: made-up, locked_token: also-made-up}
  http: [{method: GET, url: "https://stock.example.com/", body: seven}]
  expect: {ok: true, reply_contains: seven in Faro}
"""
DESK_YAML = """\
# Kept as typed.
- name: to_person
  description: Hand the call over.
  args: []
  execution: {type: builtin, operation: human_transfer}
- name: track
  description: Track a parcel.
  args: []
  execution: {type: custom, url: "https://parcels.example.com", method: GET, headers: {}, timeout: 4000}
"""
GREET_YAML = """\
- name: start
  description: Move on.
  args: [{name: topic, type: string, description: What it is about.}]
  execution: {type: builtin, operation: proceed}
"""
BOOK_YAML = """\
- name: my_bookings
  description: List the caller's bookings.
  args: [{name: event_type_id, type: string, description: Their kind.}]
  execution: {type: builtin, operation: integration, actionId: calcom.list_bookings}
- name: text_caller
  description: Text the caller.
  args:
    - {name: to, type: string, description: Their number.}
    - {name: message, type: string, description: The text.}
  execution: {type: builtin, operation: send_sms}
"""
DESK = {
    "name": "Front desk",
    "prompt": "Be brief. Say “olá”.\n",
    "time_zone": "Europe/Lisbon",
    "functions": ["stock", "After", "greeting", "search_knowledge_base"],
    "functions_yaml": DESK_YAML,
    "steps": [
        {"slug": "greet", "prompt": "Ask what it is about.\n", "functions_yaml": GREET_YAML},
        {"slug": "book", "prompt": "Offer a time.\n", "functions_yaml": BOOK_YAML, "functions": ["shared"]},
    ],
    "transfer": {"enabled": True, "to": "+442079460000", "hours": {"mon": ["09:00-17:00"]}},
}
VARIABLES = {
    "region": {"value": "Açores", "secret": False},
    "token": {"value": TOKEN, "secret": True},
    "locked_token": {"value": LOCKED_TOKEN, "secret": True, "hosts": ["127.0.0.1"], "place": "X-Locked"},
    "cleared_token": {"value": None, "secret": True},
}
DOCUMENTS = [
    {"title": "Guests", "text": "# Network\n\nThe Wi-Fi is free.\n\n# Food\n\nThe café opens at eight."},
    {
        "title": "営業時間",
        "text": "東京の店は九時に開きます。\n\n서울 매장은 휴무입니다.",
        "url": "https://example.com/ja",
    },
    {"title": "Withdrawn", "text": "The sauna is open."},
]


class User(Remote):
    """Fails on any refusal."""

    def send(self, method, path, body=None, **options):
        response = self.api(method, path, json=body, **options)
        assert response.is_success, response.text
        return response

    def get(self, path):
        return self.client.get(self.url + path).raise_for_status()

    def post(self, path, **fields):
        response = super().post(path, **fields)
        assert '"refusal"' not in response.text, response.text
        return response.raise_for_status()

    def save(self, name, reply, **more):
        self.send("PUT", f"/functions/{name}", replying(name, reply) | more)

    def save_global(self, name, reply, base):
        fields = {**replying(name, reply), "tests": "", "base_revision": base, "confirm": "impact"}
        assert self.post(f"/platform/functions/{name}/save/", **fields).json()["revision"] == base + 1

    def draft(self, name, reply, base, home="/s/acme"):
        self.post(f"{home}/functions/{name}/check/", **replying(name, reply), base_revision=base)

    def call(self, name, arguments, conversation="c-1", **options):
        body = {"name": name, "arguments": arguments, "conversation": conversation, "caller": CALLER}
        return self.send("POST", "/agents/desk/calls", body, **options).json()

    def new_key(self, service, scope):
        page = self.post(f"/s/{service}/settings/keys/new/", name=f"To {scope}", scope=scope)
        return re.search(r"air_[\w-]{20,}", page.text)[0]

    def invite(self, email, role):
        return shown_link(self.post("/s/acme/settings/members/invite/", email=email, role=role.value))

    def bring_in(self, email, role):
        newcomer = User(self.url, key=None)
        assert newcomer.submit(self.invite(email, role), {"password": PASSWORD}).is_redirect
        return newcomer


def replying(name, reply):
    return files(make_pair(name, f'air.reply_to_llm("{reply}")'))


def test_write_the_fixture(tmp_path, start_console, web_server, calcom, twilio):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive.stdout, check=True)
    shop, identity = web_server(), IdentityProvider(web_server())
    console = start_console(command=AIRSCRIPT, migrated=False, PYTHONPATH=str(tmp_path), **identity.variables)
    owner = User(console.url, bootstrap(console))
    owner.sign_in()

    handed_out = {"manage_key": owner.key} | add_keys(owner) | add_people(owner, identity)
    add_own_functions(owner)
    add_globals(owner, User(console.url, handed_out["beta_key"]))
    add_agents(owner, calcom, twilio)
    add_documents(owner)
    handed_out |= add_calls(owner, shop) | sync(owner, console)
    add_chat(owner, shop)
    assert console.run("rotate-key").returncode == 0
    write(console, handed_out, first_release.stand_ins(shop, calcom, identity))


def add_keys(owner):
    owner.post("/platform/services/new/", name="Beta")
    keys = {
        "revoked_key": owner.new_key("acme", "call"),
        "call_key": owner.new_key("acme", "call"),
        "beta_key": owner.new_key("beta", "manage"),
    }
    owner.post("/s/acme/settings/keys/2/revoke/")
    return keys


def add_people(owner, identity):
    admin = owner.bring_in("admin@example.com", Role.ADMIN)
    admin.post("/accounts/confirm/", password=PASSWORD)
    app_key = re.search(r'<pre id="key"[^>]*>(\w+)', admin.get("/accounts/two-factor/on/").text)[1]
    codes = shown_codes(admin.post("/accounts/two-factor/on/", code=app_code(app_key)))
    editor = owner.bring_in("editor@example.com", Role.EDITOR)
    editor.post("/accounts/confirm/", password=PASSWORD)
    editor.post("/accounts/oidc/link/")
    # An address stays unconfirmed when a service's admin has seen its link.
    viewer = admin.bring_in("viewer@example.com", Role.VIEWER)
    owner.bring_in("left@example.com", Role.EDITOR)
    owner.post("/platform/users/5/deactivate/")
    # A failed sign-in is counted in the cache's table.
    User(owner.url, key=None).sign_in("stranger@example.com")
    return {
        "app_key": app_key,
        "recovery_code": codes[0],
        "viewer_session": viewer.client.cookies["airscript_session"],
        "invitation": owner.invite("invited@example.com", Role.EDITOR),
    }


def add_own_functions(owner):
    owner.save("stock", "first try", note="A start")
    stock = make_pair("stock", STOCK, url="string")
    owner.send("PUT", "/functions/stock", files(stock) | {"tests": STOCK_TESTS})
    owner.save("retired", "long gone")
    owner.send("DELETE", "/functions/retired")
    # A rename moves the draft to the new name, and leaves the old name in its text.
    owner.save("Before", "own")
    owner.draft("Before", "draft of my own", base=1)
    owner.post("/s/acme/functions/Before/rename/", name="After")
    owner.draft("never_saved", "stray own", base=1)


def add_globals(owner, beta):
    # A copy that was reset, and a global that has since been given the copy's number.
    owner.save_global("shared", "global", base=0)
    owner.save("shared", "copy")
    owner.draft("shared", "draft of the copy", base=2)
    owner.send("DELETE", "/functions/shared")
    owner.save_global("shared", "newer global", base=1)
    owner.draft("shared", "draft of the global", base=2, home="/platform")
    # Two copies of a global that moved on: one dismisses the update, and one is half way through merging it.
    owner.save_global("greeting", "hello", base=0)
    owner.save("greeting", "hello from Acme")
    beta.save("greeting", "hello from Beta")
    owner.save_global("greeting", "good day", base=1)
    owner.post("/s/acme/functions/greeting/dismiss/", number=2)
    owner.post("/s/beta/functions/greeting/merge/")
    # Two of those that came with the console, which an upgrade must then leave alone.
    owner.save_global("get_weather", "always sunny", base=1)
    owner.post("/platform/functions/create_ticket/delete/")


def add_agents(owner, calcom, twilio):
    owner.send("PUT", "/agents/closed", {"name": "Closed"})
    owner.send("DELETE", "/agents/closed")
    owner.send("PUT", "/agents/desk", {"functions_yaml": "# The first text.\n[]\n"})
    owner.send("POST", "/agents/desk/connections", twilio.connection())
    owner.send("DELETE", "/agents/desk/connections/1")
    owner.send("POST", "/agents/desk/connections", twilio.connection())
    owner.send("POST", "/agents/desk/connections", calcom.connection())
    owner.send("PUT", "/agents/desk", DESK)
    for name, setting in VARIABLES.items():
        owner.send("PUT", f"/agents/desk/variables/{name}", setting)
    owner.post("/s/acme/agents/desk/functions.yaml/check/", text="# mine\n", base_revision=2)
    owner.post("/s/acme/agents/desk/steps/book/functions.yaml/check/", text="# my step\n", base_revision=1)


def add_documents(owner):
    for document in DOCUMENTS:
        added = owner.send("POST", "/knowledge", document).json()
    owner.send("DELETE", f"/knowledge/{added['id']}")


def add_calls(owner, shop):
    shop.route("/stock", "4")
    owner.send("PUT", "/agents/desk/conversations/c-1", {"caller": CALLER, "variables": {"customer": 17}})
    results = {
        "succeeded": owner.call("stock", {"url": f"{shop.url}/stock"}),
        "failed": owner.call("stock", {}),
        "retried": owner.call("After", {}, headers={"Idempotency-Key": "once"}),
        "declared": owner.call("start", {"topic": "a repair"}),
    }
    assert [result["ok"] for result in results.values()] == [True, False, True, True], results
    over_mcp = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "greeting"}}
    headers = {"Authorization": f"Bearer {owner.key}", "Accept": "application/json, text/event-stream"}
    owner.client.post(f"{owner.url}/mcp/desk", json=over_mcp, headers=headers).raise_for_status()
    owner.post(
        "/s/acme/functions/greeting/run/", **replying("greeting", "unsaved"), arguments="{}", agent="desk"
    )
    return {"runs": {kind: result["run_id"] for kind, result in results.items()}}


def add_chat(owner, shop):
    scripted_model(shop, [[("greeting", {})], "Welcome to Acme."])
    owner.post("/platform/model/", base_url=f"{shop.url}/v1", model="small", key=MODEL_KEY)
    page = owner.post("/s/acme/agents/desk/playground/new/", caller=CALLER)
    conversation = re.search(r'data-conversation="(.+?)"', page.text)[1]
    owner.post(
        "/s/acme/agents/desk/playground/say/", conversation=conversation, text="Anyone there?", ask="on"
    )
    assert not shop.turns


def sync(owner, console):
    """Pulls, and pushes a change, so that the service has shared two texts of one file."""
    folder = console.folder / "acme"
    settings = {"AIRSCRIPT_URL": console.url, "AIRSCRIPT_API_KEY": owner.key}
    assert console.run("pull", folder, **settings).returncode == 0
    (folder / "agents/desk/steps/book/prompt.md").write_text("Offer two times.\n")
    assert console.run("push", folder, **settings).returncode == 0
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {"folder": {str(path.relative_to(folder)): path.read_text(encoding="utf-8") for path in paths}}


def write(console, handed_out, addresses):
    """The server is still running, so the vault's list of servers has a row, as it has after a crash."""
    tables = {table: rows for table, rows in first_release.stored_rows(console).items() if rows}
    for holder in tables["vault_keyholder"]:
        holder["name"] = holder["name"].replace(socket.gethostname(), "console.example.com")
        holder["key_file"] = "console.example.com:/data/vault.keys"
    text = as_yaml(tables)
    for stored, live in addresses.items():
        text = text.replace(live, stored)
    FIXTURE.mkdir(exist_ok=True)
    (FIXTURE / "rows.yaml").write_text(text, encoding="utf-8")
    (FIXTURE / "handed_out.yaml").write_text(as_yaml(handed_out), encoding="utf-8")
    for name in KEY_FILES:
        shutil.copyfile(console.data / name, FIXTURE / name)
