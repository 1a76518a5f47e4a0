"""Two people have forms of one agent open."""

import pytest
from bs4 import BeautifulSoup

from functions_app.actions.agents import create_agent, delete_agent, get_agent, save_agent
from functions_app.actions.functions import save_function
from functions_app.actions.steps import add_step
from functions_app.queries.agents import spec_of
from tests.support.cast import make_pair

DESK = "/agents/desk/"


def fields_in(html):
    """What a browser would send of the page's form, untouched."""
    form = BeautifulSoup(html, "html.parser").select_one("form:has([name=opened])")
    fields = {area["name"]: area.text.removeprefix("\n") for area in form.select("textarea")}
    fields |= {each["name"]: each.select_one("[selected]")["value"] for each in form.select("select")}
    fields |= {each["name"]: each.get("value", "") for each in form.select("input:not([type=checkbox])")}
    for box in form.select("[checked]"):
        fields.setdefault(box["name"], []).append(box.get("value", "on"))
    return fields


@pytest.fixture
def stored(cast):
    actor = cast.admin.actor
    for name in ("greet", "book", "part"):
        save_function(actor, pair=make_pair(name))
    create_agent(actor, name="Desk", prompt="Be\nkind.", functions=["greet", "part"])
    return lambda: spec_of(get_agent(actor, "desk"))


def test_a_save_keeps_what_another_changed_and_a_renamed_function(cast, stored):
    fields = fields_in(cast.editor.page(DESK))
    save_agent(cast.admin.actor, slug="desk", prompt="Be brief.", functions=["greet", "part", "book"])
    cast.admin.send("/functions/greet/rename/", name="welcome")
    fields |= {"name": "Front desk", "prompt": "Be\r\nkind.", "functions": ["greet"]}
    assert cast.editor.send(DESK, fields).status_code == 302
    spec = stored()
    assert (spec.name, spec.prompt, spec.functions) == ("Front desk", "Be brief.", ("welcome", "book"))


def test_a_tick_and_an_untick_follow_a_rename(cast, stored):
    fields = fields_in(cast.editor.page(DESK))
    cast.admin.send("/functions/greet/rename/", name="welcome")
    cast.admin.send("/functions/book/rename/", name="reserve")
    cast.editor.send(DESK, fields | {"functions": ["part", "book"]})
    assert stored().functions == ("part", "reserve")


def test_what_was_merged_into_a_form_that_came_back_can_be_changed_back(cast, stored):
    fields = fields_in(cast.editor.page(DESK))
    theirs = {"prompt": "Theirs.", "time_zone": "Europe/Zurich", "functions": ["greet", "part", "book"]}
    save_agent(cast.admin.actor, slug="desk", **theirs)
    mistaken = cast.editor.send(DESK, fields | {"prompt": "Mine.", "name": ""}).text
    changed_back = {"name": "Desk", "time_zone": "UTC", "functions": ["greet", "part"]}
    refused = cast.editor.send(DESK, fields_in(mistaken) | changed_back).text
    cast.editor.send(DESK, fields_in(refused))
    assert (stored().time_zone, stored().functions) == ("UTC", ("greet", "part"))


def test_a_field_that_both_changed_is_named_and_saving_again_replaces_only_that(cast, stored):
    fields = fields_in(cast.editor.page(DESK))
    save_agent(cast.admin.actor, slug="desk", prompt="Theirs.", time_zone="Europe/Zurich")
    mistaken = cast.editor.send(DESK, fields | {"prompt": "Mine.", "name": ""}).text
    refused = cast.editor.send(DESK, fields_in(mistaken) | {"name": "Desk"}).text
    assert "Someone else has changed Prompt meanwhile." in refused and stored().prompt == "Theirs."
    cast.editor.send(DESK, fields_in(refused))
    assert (stored().prompt, stored().time_zone) == ("Mine.", "Europe/Zurich")


def test_a_step_and_the_transfers_are_saved_side_by_side(cast, stored):
    add_step(cast.admin.actor, slug="desk", step="ask", prompt="", functions=[])
    step = fields_in(cast.editor.page(f"{DESK}steps/ask/"))
    transfers = fields_in(cast.admin.page(f"{DESK}integrations/"))
    cast.admin.send(f"{DESK}integrations/", transfers | {"enabled": "on", "to": "+15550100"})
    cast.editor.send(f"{DESK}steps/ask/", step | {"prompt": "Ask."})
    cast.editor.send(f"{DESK}integrations/", transfers | {"closed": "2030-12-25"})
    assert stored().steps[0].prompt == "Ask."
    transfer = get_agent(cast.admin.actor, "desk").transfer
    assert (transfer["enabled"], transfer["to"], transfer["closed"]) == (True, "+15550100", ["2030-12-25"])


def test_nothing_is_merged_into_another_agent_of_that_name(cast, stored):
    fields = fields_in(cast.editor.page(DESK))
    delete_agent(cast.admin.actor, slug="desk")
    create_agent(cast.admin.actor, name="Desk", prompt="Another.")
    assert "is now another one" in cast.editor.send(DESK, fields | {"name": "Mine"}).text
    assert stored().name == "Desk"
