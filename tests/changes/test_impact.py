"""What the editor says before a save, and how providers take a function."""

import json
from dataclasses import replace

from django.utils.html import strip_tags

from functions_app.actions.agents import save_agent
from functions_app.catalogue import find_function
from tests.api.scene import call, offer
from tests.cast import HTMX, make_pair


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
