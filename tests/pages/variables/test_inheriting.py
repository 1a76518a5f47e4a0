"""An agent's own value, else the service's, else the platform's."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from functions_app.actions.actors import platform_actor
from functions_app.actions.agents import create_agent
from functions_app.actions.functions import save_function
from functions_app.actions.services import delete_service
from functions_app.actions.vault import rotate_key
from functions_app.models import AuditEntry, Variable
from tests.pages.variables.conftest import LOOK_UP
from tests.support.api_agent import refusal
from tests.support.cast import reading
from tests.support.variables_page import VariablesPage, send_as_shown
from vault.models import Secret

PLATFORM = "/platform/variables/"


def add_platform_key(crm):
    fields = {"name": "crm_key", "value": "platform-5d1e", "hosts": crm.server.address}
    assert "Added crm_key." in send_as_shown(crm.cast.owner, PLATFORM + "add/", **fields).text


def test_the_nearest_value_wins_from_the_next_call_on(crm):
    assert crm.item("sales", "crm_key")["source"] is None
    add_platform_key(crm)
    assert (crm.key_sent_by("sales"), crm.item("sales", "crm_key")["source"]) == ("platform-5d1e", "platform")
    crm.put(None, "crm_key", value="service-77c1")
    assert (crm.key_sent_by("sales"), crm.item("sales", "crm_key")["source"]) == ("service-77c1", "service")
    assert crm.put("sales", "crm_key", value="agent-9d2e")["source"] == "agent"
    assert (crm.key_sent_by("sales"), crm.key_sent_by("support")) == ("agent-9d2e", "service-77c1")

    assert crm.put("sales", "crm_key", value=None)["source"] == "service"
    assert crm.served.api("DELETE", "/variables/crm_key").status_code == 204
    assert crm.key_sent_by("sales") == "platform-5d1e" and Secret.objects.count() == 1
    assert refusal(crm.served.api("DELETE", "/variables/nothing"))[0] == 404


def test_the_list_starts_with_what_is_missing_and_says_who_reads_lacks_and_overrides(crm, cast):
    crm.put("sales", "crm_key", value="agent-9d2e")
    crm.put("billing", "crm_url", value="https://billing.example")
    crm.put(None, "a_spare", value="1")
    page = crm.page(cast.viewer)
    assert list(page.rows) == ["crm_key", "crm_url", "a_spare"]
    assert "Missing Read by look_up Missing for Billing, Support Set for Sales" in page.says("crm_key")
    assert "Overridden by Billing" in page.says("crm_url") and "Unused" in page.says("a_spare")
    item = crm.item(None, "crm_key")
    assert (item["missing_for"], item["overridden_by"]) == (["billing", "support"], ["sales"])
    assert (item["read_by"], item["required"], item["is_set"]) == (["look_up"], True, False)

    crm.page(cast.editor).type(crm_key="service-77c1").save()
    assert crm.key_sent_by("support") == "service-77c1" and "missing" not in cast.editor.page("/agents/")
    assert "service-77c1" not in crm.page(cast.admin).html + crm.served.api("GET", "/variables").text


def test_an_agents_tab_overrides_a_value_and_goes_back(crm, cast):
    crm.put(None, "crm_key", value="service-77c1")
    page = crm.page(cast.editor, "sales")
    assert f"{crm.server.url} From the service." in page.says("crm_url")
    page.save()
    assert not Variable.objects.filter(agent__isnull=False).exclude(set_by="").exists()

    page.type(crm_key="agent-9d2e").save()
    page = crm.page(cast.editor, "sales")
    assert "Overrides the service’s" in page.says("crm_key") and crm.key_sent_by("sales") == "agent-9d2e"
    page.erase(inherit="crm_key")
    assert crm.key_sent_by("sales") == "service-77c1"


def test_an_override_is_of_the_inherited_kind(crm, cast):
    crm.put(None, "crm_url", secret=True)
    assert crm.put("sales", "crm_url", value="https://sales.example")["secret"]
    crm.put(None, "crm_key", value="OPS", secret=False)
    crm.page(cast.editor, "sales").type(crm_key="SALES").save()
    assert crm.item("sales", "crm_key")["value"] == "SALES"


def test_values_that_are_asked_for_can_go_to_all_agents(crm, cast):
    crm.put("sales", "crm_url", value="https://sales.example")
    stale = crm.page(cast.admin, "billing")
    page = crm.page(cast.editor, "sales")
    page.type(crm_key="service-77c1", crm_url="https://sales.example/2").save(new_values_for="service")
    assert crm.key_sent_by("support") == "service-77c1"
    assert [crm.item("sales", name)["source"] for name in ("crm_key", "crm_url")] == ["service", "agent"]

    assert "meanwhile" in stale.type(crm_key="late-0b3a").save(new_values_for="service").text
    assert crm.key_sent_by("billing") == "service-77c1"


def test_a_platform_secret_must_be_locked_to_hosts(crm, cast):
    for lock in ({}, {"place": "hmac"}):
        page = send_as_shown(cast.owner, PLATFORM + "add/", name="crm_key", value="platform-5d1e", **lock)
        assert "must be locked to hosts" in page.text and "platform-5d1e" not in page.text
    assert "must be locked" in cast.owner.post(PLATFORM + "paste/", {"text": "crm_key=platform-5d1e"}).text
    VariablesPage(cast.owner, PLATFORM).type(crm_url="https://crm.example").save()
    assert "must be locked" in VariablesPage(cast.owner, PLATFORM).tick("crm_url").save().text

    lock_page = VariablesPage(cast.owner, PLATFORM).link("crm_key", "Lock it and enter the value")
    send_as_shown(cast.owner, lock_page, hosts=crm.server.address, value="platform-5d1e")
    assert "must be locked" in send_as_shown(cast.owner, lock_page, hosts="", value="again").text
    assert crm.key_sent_by("sales") == "platform-5d1e" and crm.key_read_by("sales").startswith("locked")


def test_a_service_can_use_the_platforms_key_but_not_move_it_or_learn_who_set_it(crm, cast, web_server):
    add_platform_key(crm)
    elsewhere = web_server()
    for owner in (None, "sales"):
        crm.put(owner, "crm_key", hosts=[elsewhere.address])
        crm.put(owner, "crm_url", value=elsewhere.url)
    assert crm.call("sales")["error"]["code"] == "refused" and elsewhere.requests == []
    assert crm.item("sales", "crm_key")["set_by"] is None and "owner@" not in crm.page(cast.admin).html


def test_try_it_without_an_agent_has_the_services_values_and_no_other_services(crm, cast):
    crm.put(None, "crm_key", value="service-77c1")
    cast.editor.edit("run", LOOK_UP, arguments="{}")
    cast.stranger.edit("run", LOOK_UP, arguments="{}")
    assert [request.headers["Authorization"] for request in crm.server.requests] == ["service-77c1"]
    assert "crm_url" not in cast.stranger.page("/variables/")


def test_shared_secrets_follow_a_new_key_are_audited_and_go_with_their_service(crm, cast):
    add_platform_key(crm)
    crm.put(None, "crm_key", value="service-77c1")
    owner = platform_actor(cast.owner.user)
    assert rotate_key(owner).moved == 2 and crm.key_sent_by("sales") == "service-77c1"
    assert 'href="/s/acme/variables/">all agents/crm_key' in cast.admin.page("/settings/audit/")
    assert "service-77c1" not in str(list(AuditEntry.objects.values()))
    delete_service(owner, slug="acme")
    assert [secret.owner.split("/")[0] for secret in Secret.objects.all()] == ["platform"]


def test_a_service_holds_a_limited_number(crm, monkeypatch):
    monkeypatch.setattr("functions_app.actions.variables.MOST_SHARED", 1)
    assert "at most 1 variables" in refusal(crm.served.api("PUT", "/variables/more", json={"value": "1"}))[1]


def test_ticking_secret_masks_the_value_in_every_agents_runs_and_says_to_change_it(crm, cast):
    crm.put(None, "crm_key", value="service-77c1")
    runs = [f"/runs/{crm.call(agent)['run_id']}" for agent in ("sales", "support")]
    assert all(crm.server.url in crm.served.api("GET", run).text for run in runs)
    assert "Change crm_url where it was issued" in crm.page(cast.editor).tick("crm_url").save().text
    assert not any(crm.server.url in crm.served.api("GET", run).text for run in runs)


def test_a_stale_go_back_or_remove_leaves_no_function_without_its_value(crm, cast):
    crm.put(None, "crm_key", value="service-77c1")
    crm.put("sales", "crm_key", value="agent-9d2e")
    crm.put(None, "region", value="eu")
    tab, listing = crm.page(cast.editor, "sales"), crm.page(cast.editor)
    crm.served.api("DELETE", "/variables/crm_key")
    save_function(cast.admin.actor, pair=reading("region"))
    create_agent(cast.admin.actor, name="Tours", functions=["greet"])
    assert "no longer has a value to go back to" in tab.save(inherit="crm_key").text
    assert "region was not removed, because greet reads it" in listing.save(remove="region").text


def test_an_agent_that_does_not_read_a_name_is_listed_with_its_own_value(crm, cast):
    create_agent(cast.admin.actor, name="Archive")
    crm.put("archive", "crm_key", value="agent-9d2e")
    assert crm.item(None, "crm_key")["overridden_by"] == ["archive"]


def test_more_names_cost_no_more_queries(crm, cast):
    def queries():
        with CaptureQueriesContext(connection) as made:
            for path in ("/agents/", "/variables/", "/agents/tours/variables/"):
                cast.admin.page(path)
        return len(made)

    def read(count):
        names = [f"key_{number}" for number in range(count)]
        save_function(cast.admin.actor, pair=reading(*names))
        for name in names[::2]:
            crm.put(None, name, value=f"secret-{name}", hosts=["other.example"])

    read(2)
    create_agent(cast.admin.actor, name="Tours", functions=["greet"])
    queries()
    few = queries()
    read(12)
    assert queries() == few > 0


def test_a_sign_in_that_is_not_connected_is_not_called_a_missing_value(crm, cast, provider):
    crm.put(None, "crm_key", **provider.body("authorization_code", refresh_token=None))
    agents = cast.viewer.page("/agents/")
    assert agents.count("1 sign-in to connect") == 3 and "missing" not in agents
    row = crm.page(cast.viewer, "sales").says("crm_key")
    assert "Not connected" in row and "Missing" not in row
