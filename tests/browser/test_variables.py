"""Filling in variables in a browser."""

import pytest
from playwright.sync_api import expect

from functions_app.actions.agents import create_agent
from functions_app.actions.functions import save_function
from functions_app.actions.variables import VariableChange, change_variables
from tests.support.cast import make_pair
from tests.support.live import Editor, visit
from tests.support.screens import faults_of

PEM = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkq\nhkiG9w0BAQEFAASC\n-----END PRIVATE KEY-----\n"
BACKWARDS = make_pair(body='air.reply_to_llm(air.get_config("url") + air.get_config("private_key")[::-1])')


@pytest.fixture
def agents(cast):
    admin = cast.admin.actor
    save_function(admin, pair=BACKWARDS)
    change_variables(admin, agent=None, changes=[VariableChange("url", "here ")])
    return [create_agent(admin, name=name, functions=["greet"]) for name in ("Sales", "Support")]


def reply(served, agent="support"):
    return served.api("POST", f"/agents/{agent}/calls", json={"name": "greet"}).json()["reply"]


def test_a_pasted_key_is_kept_whole_for_all_agents_and_one_overrides_and_goes_back(served, agents, page):
    visit(page, served, "/agents/sales/variables/")
    page.get_by_label("All agents", exact=True).check()
    key = page.get_by_label("private_key", exact=True)
    expect(key).to_have_css("-webkit-text-security", "disc")
    page.context.grant_permissions(["clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", PEM.replace("\n", "\r\n"))
    key.press("Control+V")
    key.press("Enter")
    expect(page.locator(".toast")).to_have_text("Saved the variables.")
    assert reply(served) == "here " + PEM[::-1]

    page.get_by_text("Override url").click()
    page.get_by_label("url", exact=True).fill("there")
    assert not faults_of(page)
    page.get_by_role("button", name="Save variables").click()
    page.get_by_role("button", name="Go back to the service’s url").click()
    assert reply(served, "sales").startswith("there")
    page.get_by_role("alertdialog").get_by_role("button", name="Drop the override of url").click()
    expect(page.locator(".toast")).to_contain_text("url is inherited again")
    assert reply(served, "sales").startswith("here ")


def test_the_question_before_a_save_keeps_what_is_typed_and_saves_it_first(served, agents, page):
    visit(page, served, "/functions/greet/")
    Editor(page).replace('air.get_config("private_key")', 'air.get_config("new_token")')
    page.get_by_role("button", name="Save", exact=True).click()
    question = page.get_by_role("dialog")
    token = question.get_by_role("textbox", name="new_token")
    token.fill("fresh-31aa")
    assert not faults_of(page)
    question.get_by_role("button", name="Keep editing").click()
    page.keyboard.press("Control+S")
    expect(token).to_have_value("fresh-31aa")
    expect(question.get_by_role("button", name="Save", exact=True)).to_be_visible()
    token.press("Enter")
    expect(page.locator(".toast")).to_contain_text("Filled in new_token.")
    assert reply(served) == "here aa13-hserf" and page.locator("textarea.value").count() == 0
