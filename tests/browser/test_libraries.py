"""Writing a library, importing it with the editor's help, and changing it under its importers."""

import pytest
from playwright.sync_api import expect

from tests.support.library_scene import CRM, FAILING, RENAMED, REWORDED, save_library, set_scene
from tests.support.live import Editor, visit
from tests.support.screens import faults_of


@pytest.fixture
def scene(cast):
    set_scene(cast.editor.actor)


@pytest.fixture
def failing(cast, scene):
    save_library(cast.editor.actor, FAILING)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def click_word(page, word, **options):
    """Ace's text takes no pointer events, so the click must be forced."""
    page.locator("textarea[name=code] + .ace_editor").get_by_text(word, exact=True).first.click(
        force=True, **options
    )


def test_completion_knows_modules_aliases_and_libraries(scene, served, page):
    visit(page, served, "/functions/greet/")
    code = Editor(page)
    code.fill("#\n")
    steps = [
        ("import urll", "urllib.parse"),
        (" as up\nfrom re import finda", "findall"),
        (", fullm", "fullmatch"),
        ("\nfrom lib import ", "crm"),
        ("\nfrom lib.crm import gre", "greeting"),
        ("\nx = up.urlenc", "urlencode"),
        ("crm.find_c", "find_customer"),
        ("json.dumps", "dumps"),
    ]
    for typed, offered in steps:
        page.keyboard.type(typed, delay=30)
        expect(page.locator(".ace_autocomplete:visible .ace_selected")).to_contain_text(offered)
        page.keyboard.press("Tab")
    assert code.text.split("\n")[1:] == [
        "import urllib.parse as up",
        "from re import findall, fullmatch",
        "from lib import crm",
        "from lib.crm import greeting",
        "x = up.urlencode(crm.find_customer(json.dumps()))",
    ]

    # Enter takes no loose match, as of `os` with `functools`. A name that is not imported is no module.
    code.fill("#\n")
    page.keyboard.type("import os\nimport re\ntime.sle\n# re.finda\n", delay=30)
    assert code.text == "#\nimport os\nimport re\ntime.sle\n# re.finda\n"


def test_one_click_adds_a_missing_import(scene, served, page):
    visit(page, served, "/functions/greet/")
    code = Editor(page)
    code.replace('"Ann"', 're.sub("x", "n", "Axx")')
    page.locator("#problems [data-fix]", has_text="import re").click()
    expect(page.locator("#problems")).to_contain_text("No problems")
    press(page, "Run")
    expect(page.locator(".reply")).to_have_text("Hello, Ann.")


def test_an_import_leads_to_its_library_or_creates_it(scene, served, page):
    visit(page, served, "/functions/greet/")
    Editor(page)
    click_word(page, "crm", modifiers=["Control"])
    page.wait_for_url("**/lib.crm/")
    assert Editor(page).text == CRM

    page.get_by_role("link", name="greet").click()
    page.wait_for_url("**/greet/")
    Editor(page).replace("from lib.crm", "from lib import (\n    crm,\n    dates,\n)\nfrom lib.crm")
    page.get_by_role("link", name="Create lib.dates").wait_for()
    faults = faults_of(page)
    Editor(page).replace("dates", "dates")
    page.keyboard.press("Alt+Enter")
    expect(page.get_by_label("Name")).to_have_value("dates")
    press(page, "Create library")
    page.wait_for_url("**/lib.dates/")
    Editor(page)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#tests")).to_contain_text("Nothing to test")
    faults += faults_of(page)

    page.get_by_role("link", name="Functions").first.click()
    page.get_by_role("heading", name="Libraries").wait_for()
    faults += faults_of(page)
    page.get_by_role("link", name="greet").first.click()
    expect(page.get_by_role("navigation", name="Imported libraries")).to_have_text("lib.crm lib.dates")
    assert not faults, "\n".join(faults)


def test_a_change_to_a_library_is_tried_on_its_importers(scene, served, page):
    visit(page, served, "/functions/lib.crm/")
    code, dialog = Editor(page), page.get_by_role("dialog")
    code.fill(REWORDED)
    press(page, "Test")
    expect(page.locator("#tests")).to_contain_text("1 of 1 failed")
    faults = faults_of(page)
    press(page, "Save")
    expect(dialog).to_contain_text("This reaches 1 function and 1 agent")
    press(dialog, "Save")
    expect(dialog).to_contain_text("greets Ann")
    faults += faults_of(page)
    press(dialog, "Save anyway")
    expect(page.locator("#toasts")).to_contain_text("Saved revision 2")

    code.fill(RENAMED)
    page.keyboard.press("Control+s")
    expect(dialog).to_contain_text("this would break other code")
    faults += faults_of(page)
    dialog.get_by_role("link", name="Line 1").click()
    page.wait_for_url("**/greet/#line-1")
    page.go_back()
    assert Editor(page).text == RENAMED

    page.goto(f"{served.url}/s/acme/functions/lib.crm/delete/")
    faults += faults_of(page)
    assert not faults, "\n".join(faults)


def test_a_failure_in_a_library_leads_to_its_line(failing, served, page):
    visit(page, served, "/functions/greet/")
    Editor(page)
    press(page, "Run")
    page.get_by_role("link", name="lib.crm, line 6").click()
    page.wait_for_url("**/lib.crm/#line-6")
    assert Editor(page).element.evaluate("element => element.env.editor.getCursorPosition().row") == 5

    page.get_by_role("link", name="Runs").click()
    page.locator(".row.run .row-title").click()
    expect(page.locator("mark", has_text="1 / len")).to_be_visible()
    assert not faults_of(page)
