"""Writing a prompt that includes another, with the editor's help."""

import pytest
from playwright.sync_api import expect

from functions_app.actions.actors import platform_actor
from functions_app.actions.agents import save_agent
from functions_app.actions.functions import save_function
from functions_app.formats.function.pair import Pair
from tests.support.live import Editor, visit
from tests.support.screens import faults_of


@pytest.fixture
def scene(cast):
    save_function(platform_actor(cast.owner.user), pair=Pair("prompt.Tone of voice", "Be warm."))
    save_agent(cast.editor.actor, slug="desk", name="Desk", prompt="{{prompt:House rules}}")


def test_a_prompt_is_written_completed_mended_and_saved(scene, served, page):
    visit(page, served, "/prompts/")
    page.get_by_role("link", name="New prompt").click()
    page.get_by_label("Name").fill("House rules")
    page.get_by_role("button", name="Create prompt").click()
    editor = Editor(page)
    editor.fill("No ")
    page.keyboard.type("advice. {{tone o", delay=30)
    expect(page.locator(".ace_autocomplete:visible .ace_selected")).to_contain_text("Tone of voice")
    page.keyboard.press("Enter")
    assert editor.text == "No advice. {{prompt:Tone of voice}}"
    expect(page.locator(".ace_include")).to_have_text("{{prompt:Tone of voice}}")
    expect(page.locator("#expanded")).to_contain_text("No advice. Be warm.")
    editor.replace("voice", "vioce")
    expect(page.locator("#problems")).to_contain_text("There is no prompt named Tone of vioce")
    page.get_by_role("button", name="Include Tone of voice").click()
    page.keyboard.press("Control+Enter")
    page.keyboard.press("Control+s")
    expect(page.locator("#toasts")).to_contain_text("Saved revision 2.")
    assert served.api("GET", "/agents/desk/tools").json()["instructions"].startswith("No advice. Be warm.")
    assert faults_of(page) == []
    page.get_by_role("link", name="Prompts").first.click()
    expect(page.get_by_role("link", name="Agent: Desk")).to_be_visible()
    assert faults_of(page) == []
