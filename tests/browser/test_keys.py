"""The key forms, where they show and hide things."""

import pytest
from playwright.sync_api import expect

from functions_app.actions.agents import save_agent
from tests.support.live import visit
from tests.support.screens import faults_of


@pytest.fixture
def agents(cast):
    for slug, name in (("desk", "Front desk"), ("billing", "Billing")):
        save_agent(cast.admin.actor, slug=slug, name=name)


def test_the_choice_of_agents_is_out_of_sight_until_it_is_wanted(agents, served, page):
    visit(page, served, "/settings/keys/new/")
    limit, desk = page.get_by_text("Limit to chosen agents"), page.get_by_label("Front desk")
    call, manage = page.locator("[value=call]"), page.locator("[value=manage]")
    expect(desk).to_be_hidden()
    manage.check()
    expect(limit).to_be_hidden()

    call.check()
    limit.click()
    desk.check()
    manage.check()
    page.get_by_label("Name").fill("Website")
    page.get_by_role("button", name="Create key").click()
    expect(page.get_by_role("alert")).to_contain_text("scope call")
    expect(desk).to_be_visible()
    assert faults_of(page) == []

    call.check()
    page.get_by_role("button", name="Create key").click()
    page.get_by_role("link", name="Done").click()
    expect(page.get_by_text("Only for")).to_have_text("Only for Front desk")
