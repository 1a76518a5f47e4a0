"""The prompt field: its suggestions, and its preview as one types."""

import pytest
from playwright.sync_api import expect

from functions_app.actions.agents import save_agent
from tests.support.live import Questions, visit
from tests.support.named_prompts import save_prompt
from tests.support.screens import faults_of


@pytest.fixture(autouse=True)
def prompts(cast):
    for name, text in {"Guardrails": "Never guess.", "Tone of voice": "Be warm.", "Hours": "9 to 5."}.items():
        save_prompt(cast.editor.actor, name, text)
    save_agent(cast.editor.actor, slug="desk", name="Desk", prompt="You book.")


def field_of(page):
    return page.get_by_label("Prompt", exact=True)


def offered(page):
    return page.get_by_role("listbox").get_by_role("option")


def test_a_name_is_completed_by_keyboard_and_previewed_before_it_is_saved(desk, served, page):
    questions = Questions(page)
    visit(page, served, "/agents/desk/")
    field = field_of(page)
    field.press("Control+End")

    field.press_sequentially(" {{")
    expect(offered(page)).to_have_text(["Guardrails", "Hours", "Tone of voice"])
    field.press("ArrowUp")
    expect(page.locator(f"#{field.get_attribute('aria-activedescendant')}")).to_have_text("Tone of voice")
    assert faults_of(page) == []
    field.press("Enter")
    expect(field).to_have_value("You book. {{prompt:Tone of voice}}")

    field.press_sequentially("\n{{prompt:GUA")
    expect(offered(page)).to_have_text(["Guardrails"])
    field.press("Tab")
    expect(page.get_by_role("region", name="Instructions")).to_contain_text("Be warm.\nNever guess.")
    assert desk.put()["prompt"] == "You book."

    page.get_by_role("link", name="History").click()
    assert questions.asked == ["confirm"]
    page.get_by_role("button", name="Save agent").click()
    expect(page.get_by_text("Saved Desk.")).to_be_visible()
    assert desk.put()["prompt"] == "You book. {{prompt:Tone of voice}}\n{{prompt:Guardrails}}"


def test_the_suggestions_keep_out_of_the_way_of_other_typing(served, page):
    visit(page, served, "/agents/-/new/")
    field = field_of(page)
    field.press_sequentially("{{customer\n{{")
    field.press("Escape")
    field.press_sequentially("\n{{h")
    field.press("ArrowLeft")
    field.press("Enter")
    expect(field).to_have_value("{{customer\n{{\n{{\nh")

    field.fill("A {{prompt:Hours}} B")
    field.evaluate("field => field.setSelectionRange(11, 13)")
    field.press("g")
    field.press("Enter")
    expect(field).to_have_value("A {{prompt:Guardrails}} B")
    field.press("Control+z")
    expect(field).to_have_value("A {{prompt:gurs}} B")

    field.fill('{"a": {"open": " daily"}}')
    field.evaluate("field => field.setSelectionRange(16, 16)")
    field.press_sequentially("{{h")
    field.press("Enter")
    expect(field).to_have_value('{"a": {"open": "{{prompt:Hours}} daily"}}')


def test_a_refused_form_still_completes_on_a_phone_and_notices_a_new_prompt(served, page):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, served, "/agents/desk/steps/-/new/")
    page.get_by_label("Name", exact=True).fill("Not a slug")
    page.get_by_role("button", name="Create step").click()
    page.get_by_role("alert").wait_for()
    field = field_of(page)

    field.press_sequentially("{{prompt:Closing}} and then, far right {{")
    box = page.get_by_role("listbox").bounding_box()
    assert box["x"] > 0 and box["x"] + box["width"] < 390
    offered(page).filter(has_text="Hours").click()
    expect(field).to_be_focused()
    expect(page.get_by_role("link", name="Open Hours")).to_be_visible()
    expect(page.get_by_role("link", name="Create it")).to_be_visible()
    assert faults_of(page) == []

    assert served.api("PUT", "/prompts/Closing", json={"text": "Say goodbye."}).is_success
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.get_by_role("link", name="Create it")).to_be_hidden()
    expect(page.locator("#prompt-instructions")).to_contain_text(
        "You book. Say goodbye. and then, far right 9 to 5."
    )
