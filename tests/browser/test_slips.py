"""Slips of the hand in a browser: a double click, a Clear, the wrong tab."""

import pytest
from playwright.sync_api import expect

from functions_app.actions.agents import create_agent
from functions_app.actions.functions import save_function
from functions_app.actions.variables import VariableChange, change_variables
from tests.support.cast import reading
from tests.support.live import sign_in
from tests.support.screens import faults_of


@pytest.fixture
def agent(cast):
    save_function(cast.admin.actor, pair=reading("url", "api_key", "token"))
    agent = create_agent(cast.admin.actor, name="Support", functions=["greet"])
    change_variables(cast.admin.actor, agent=agent, changes=[VariableChange("api_key", "old-secret")])
    return agent


def visit(page, served, path):
    page.goto(served.url + path)
    sign_in(page)
    page.wait_for_load_state()


def test_pressing_create_again_before_the_next_page_comes_makes_one_agent(served, page):
    visit(page, served, "/s/acme/agents/-/new/")
    # An answer of 204 leaves the browser on the form, as it is while the next page is on its way.
    page.route("**/agents/support/", lambda route: route.fulfill(status=204))
    page.get_by_label("Name", exact=True).fill("Support")
    for _ in range(2):
        with page.expect_response("**/agents/support/"):
            page.get_by_role("button", name="Create agent").click()
    page.unroute("**/agents/support/")

    page.goto(f"{served.url}/s/acme/agents/-/new/")
    page.get_by_label("Name", exact=True).fill("Support")
    page.get_by_role("button", name="Create agent").dblclick(delay=80)
    page.wait_for_url("**/agents/support-2/")
    page.get_by_role("link", name="Agents").first.click()
    expect(page.locator(".row code")).to_have_text(["support", "support-2"])


def test_clear_asks_and_what_is_typed_in_other_rows_survives(served, agent, page):
    visit(page, served, "/s/acme/agents/support/variables/")
    url, token = (page.get_by_label(name, exact=True) for name in ("url", "token"))
    url.fill("https://a.example")
    token.fill("new-token")
    question = page.get_by_role("alertdialog")

    page.get_by_role("button", name="Clear api_key").dblclick(delay=80)
    expect(question).to_contain_text("This erases the secret value of api_key for good.")
    expect(question.get_by_role("button", name="Cancel")).to_be_focused()
    assert not faults_of(page)
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    expect(url).to_have_value("https://a.example")
    expect(token).to_have_value("new-token")

    page.get_by_role("button", name="Clear api_key").click()
    question.get_by_role("button", name="Clear api_key").click()
    expect(page.locator(".toast")).to_contain_text("Cleared api_key")
    expect(url).to_have_value("https://a.example")
    expect(page.locator(".variable", has_text="token")).to_contain_text("Set by")
    expect(page.locator(".variable", has_text="api_key")).to_contain_text("Missing")


def test_a_cancelled_question_leaves_no_answer_behind(served, agent, page):
    visit(page, served, "/s/acme/agents/support/variables/")
    page.get_by_role("button", name="Clear api_key").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Cancel").click()
    page.get_by_label("Secret: api_key").uncheck()
    page.get_by_role("button", name="Save variables").click()
    expect(page.get_by_role("alertdialog")).to_contain_text("Erase and save?")
    page.keyboard.press("Enter")
    page.get_by_label("Secret: api_key").check()
    page.get_by_label("url", exact=True).press("Enter")
    expect(page.locator(".toast")).to_have_text("Saved the variables.")
    expect(page.locator(".variable", has_text="api_key")).to_contain_text("Set by")


def test_each_tab_keeps_its_service_on_pages_that_have_none(served, page):
    visit(page, served, "/s/globex/agents/")
    other = page.context.new_page()
    other.goto(f"{served.url}/s/acme/agents/")
    for link in ("Platform", "Users"):
        for tab, name in ((page, "Globex"), (other, "Acme")):
            with tab.expect_navigation():
                tab.get_by_role("link", name=link, exact=True).click()
            expect(tab.locator(".switcher summary")).to_contain_text(name)
    page.reload()
    expect(page.locator(".switcher summary")).to_contain_text("Globex")
