"""What the editor says before a save, and how providers take a function."""

import json
import re
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import strip_tags

from functions_app.actions.agents import save_agent
from functions_app.airscript.hosts import hosts_in_code
from functions_app.queries.catalogue import find_function
from tests.support.api_agent import call, offer
from tests.support.cast import HTMX, make_pair


def question(answer):
    return " ".join(strip_tags(answer["panels"]["dialog"].replace("<p>", " ")).split())


def test_a_save_with_impact_waits_for_a_yes(cast, served):
    offer(served, make_pair(count="number"))
    for count in (1, 2, 2.5, "wrong before too"):
        call(served, arguments={"count": count})
    body = 'await air.http_get("https://crm.example.com", auth=("me", air.get_config("crm_token")))'
    changed = make_pair(body=body, count="integer")

    asked = question(cast.editor.edit("save", changed, 1))
    assert "1 agent would lack a required variable desk: crm_token" in asked
    assert "would reject 1 of 3 recent calls" in asked
    assert "a new host crm.example.com" in asked and "a new secret crm_token" in asked
    assert served.api("GET", "/functions/greet").json()["revision"] == 1
    assert cast.editor.edit("save", changed, 1, confirm="impact")["revision"] == 2
    assert cast.editor.edit("save", replace(changed, code=changed.code + "# more\n"), 2)["revision"] == 3


def test_a_globals_impact_spans_the_services_that_use_it_and_a_copys_does_not(cast):
    for person, name in ((cast.admin, "Ours"), (cast.stranger, "Theirs")):
        save_agent(person.actor, slug="desk", name=name, functions=["search_knowledge_base"])
    pair = find_function(None, "search_knowledge_base").pair
    pair = replace(pair, code=pair.code + '    air.get_config("region")\n')
    fields = {**pair.parts, "base_revision": 1}
    answer = cast.owner.post(f"/platform/functions/{pair.name}/save/", fields, headers=HTMX).json()
    assert "Ours in Acme: region" in question(answer) and "Theirs in Globex: region" in question(answer)
    assert "Theirs" not in question(cast.editor.edit("save", pair, 1))


def test_calls_from_before_a_rename_are_replayed(cast, served):
    offer(served, make_pair(count="number"))
    call(served, arguments={"count": 2.5})
    cast.editor.send("/functions/greet/rename/", name="welcome")
    assert "reject 1 of 1" in question(cast.editor.edit("save", make_pair("welcome", count="integer"), 2))


@pytest.mark.parametrize(
    ("body", "hosts"),
    [
        ('await air.http_get(f"https://{air.uuid()}.crm.test/x")', {"*.crm.test"}),
        ('await air.http_get(f"https://api.{air.uuid()}.test:8443")', {"api.*.test:8443"}),
        ('await air.http_get("https://crm.test" + air.uuid())', {"crm.test"}),
        (
            'host = "a.test" if air.args else "b.test"\nawait air.http_get("https://" + host)',
            {"a.test", "b.test"},
        ),
        ('air.reply_to_llm(await air.http_get("https://crm.test") + "https://said.test")', {"crm.test"}),
        ('"""See https://docs.test"""\nair.reply_to_llm(f"Visit https://said.test/{1}")', set()),
    ],
)
def test_hosts_are_found_where_a_request_could_go(body, hosts):
    assert hosts_in_code(make_pair(body=body).code) == hosts


def test_a_new_host_that_a_lock_shuts_out_is_pointed_out(cast, served):
    def asking(host):
        return make_pair(body=f'await air.http_get("https://{host}", auth=("me", air.get_config("api_key")))')

    offer(served, asking("a.test"))
    served.api("PUT", "/agents/desk/variables/api_key", json={"value": "hush", "hosts": ["a.test", "b.test"]})
    assert "locked" not in question(cast.editor.edit("save", asking("b.test"), 1))
    assert "api_key is locked to other hosts" in question(cast.editor.edit("save", asking("c.test"), 1))


def test_an_upload_a_reset_and_a_return_show_their_impact_first(cast):
    warning, scope = "would lack a required variable", cast.editor.actor.scope
    save_agent(cast.admin.actor, slug="desk", functions=["lookup_order"])
    pair = replace(make_pair("lookup_order", 'air.reply_to_llm(air.get_config("shop"))'), tests="[]")

    def upload(**more):
        uploads = [SimpleUploadedFile(name, text.encode()) for name, text in pair.files.items()]
        return cast.editor.send("/functions/-/upload/", uploads=uploads, **more)

    asked = upload(seen="other files").text
    assert warning in asked and find_function(scope, "lookup_order").is_global
    upload(seen=re.search('name="seen" value="([^"]+)"', asked)[1])
    back = f"/functions/-/deleted/{find_function(scope, 'lookup_order').pk}/"
    assert "orders_api_key" in cast.editor.page("/functions/lookup_order/delete/")
    cast.editor.send("/functions/lookup_order/delete/")
    assert warning in cast.editor.send(back).text
    cast.editor.send(back, seen="impact")
    assert find_function(scope, "lookup_order").pair == pair


def test_each_provider_has_a_badge_with_its_reason_and_its_json(cast):
    count = {"type": "integer", "minimum": 1, "description": "How many."}
    parameters = {
        "type": "object",
        "properties": {"n": count},
        "required": ["n"],
        "additionalProperties": False,
    }
    definition = json.dumps({"name": "greet", "description": "d", "parameters": parameters, "strict": True})
    panels = cast.editor.edit("check", replace(make_pair(), definition=definition))["panels"]
    badges = " ".join(strip_tags(panels["fit-badges"]).split())
    assert badges == "OpenAI: Fits Anthropic: Not strict Gemini: Fits MCP: Fits"
    assert "minimum" in panels["providers"] and "parametersJsonSchema" in panels["providers"]


def test_the_agents_page_adds_up_its_tools(cast):
    save_agent(cast.admin.actor, slug="desk", functions=["get_weather", "lookup_order", "create_ticket"])
    page = cast.viewer.page("/agents/desk/")
    assert "3 of 128 tools" in page and "2 of 20 strict tools" in page


def test_the_first_text_of_a_new_function_is_not_questioned_unless_an_agent_uses_it(cast):
    for name in ("unused", "used"):
        cast.editor.send("/functions/-/new/", name=name, description="New.")
    save_agent(cast.editor.actor, slug="desk", functions=["used"])
    body = 'air.reply_to_llm(air.get_config("crm_token"))'
    assert cast.editor.edit("save", make_pair("unused", body), 1)["revision"] == 2
    assert "crm_token" in question(cast.editor.edit("save", make_pair("used", body), 1))
