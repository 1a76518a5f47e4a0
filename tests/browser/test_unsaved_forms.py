"""What was typed into a form is kept, applied or asked about."""

import pytest
from playwright.sync_api import expect

from tests.support.cast import make_pair
from tests.support.chatting import make_agent
from tests.support.live import Editor, Questions, visit

AGENT = "/agents/support/"


@pytest.fixture(autouse=True)
def agent(cast):
    make_agent(cast, make_pair(body='air.reply_to_llm(air.get_config("api_key"))', city="string"))


@pytest.fixture
def questions(page):
    return Questions(page)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


@pytest.mark.parametrize(
    ("path", "label", "link"),
    [
        ("", "Prompt", "Steps"),
        ("steps/-/new/", "Prompt", "Variables"),
        ("variables/", "api_key", "Add a variable"),
    ],
)
def test_a_link_asks_once_before_it_drops_typing(questions, served, page, path, label, link):
    visit(page, served, AGENT + path)
    here, field = page.url, page.get_by_label(label, exact=True)
    field.fill("Typed")
    follow(page, link)
    expect(field).to_have_value("Typed")
    questions.agree = True
    follow(page, link)
    expect(page).not_to_have_url(here)
    assert questions.asked == ["confirm", "confirm"]


# One way a page: Chromium may skip its question for an attempt that comes right after a refused one.
@pytest.mark.parametrize(
    "leave",
    [
        pytest.param(lambda page: page.evaluate("location.reload()"), id="reload"),
        pytest.param(lambda page: page.evaluate("history.back()"), id="back"),
        pytest.param(lambda page: page.close(run_before_unload=True), id="close"),
    ],
)
def test_reloading_going_back_and_closing_ask_about_a_tick(questions, served, page, leave):
    visit(page, served, "/agents/")
    follow(page, "Support")
    page.wait_for_url(f"**{AGENT}")
    tick = page.get_by_role("checkbox", name="greet")
    tick.uncheck()
    with page.expect_event("dialog"):
        leave(page)
    expect(tick).not_to_be_checked()
    assert questions.asked == ["beforeunload"]


def test_a_form_that_was_refused_or_not_sent_is_still_unsaved(questions, served, page):
    visit(page, served, AGENT)
    page.get_by_label("Prompt").fill("Mine")
    page.route(f"**{AGENT}", lambda route: route.abort(), times=1)
    press(page, "Save agent")
    page.get_by_text("The server cannot be reached").wait_for()
    follow(page, "Steps")

    colleague = page.context.new_page()
    colleague.goto(page.url)
    colleague.get_by_label("Prompt").fill("Theirs")
    with colleague.expect_navigation():
        press(colleague, "Save agent")
    press(page, "Save agent")
    page.get_by_role("alert").wait_for()
    follow(page, "Steps")
    expect(page.get_by_label("Prompt")).to_have_value("Mine")

    with page.expect_navigation():
        press(page, "Save agent")
    assert questions.asked == ["confirm", "confirm"]


def test_another_form_on_the_page_asks_before_it_is_sent(questions, served, page):
    visit(page, served, f"{AGENT}playground/")
    page.get_by_label("Message").fill("Half a thought")
    press(page, "New conversation")
    page.locator(".account summary").click()
    press(page, "Sign out")
    expect(page.get_by_label("Message")).to_have_value("Half a thought")
    assert questions.asked == ["confirm", "confirm"]

    questions.agree = True
    press(page, "New conversation")
    page.get_by_text("Started a new conversation").wait_for()
    assert questions.asked == ["confirm"] * 3


def test_nothing_is_asked_where_nothing_is_lost(questions, served, page):
    page.goto(f"{served.url}/accounts/login/")
    page.get_by_label("Email").press_sequentially("half")
    visit(page, served, "/functions/")
    page.get_by_role("searchbox").fill("greet")
    follow(page, "greet")
    Editor(page).replace("async", "# A draft\nasync")
    page.locator("[data-argument=city]").fill("Bern")
    follow(page, "Runs")
    # The editor keeps its draft before it lets the browser go.
    page.get_by_role("heading", name="Runs", level=1).wait_for()
    page.goto(f"{served.url}/s/acme/runs/?period=week")
    page.locator(".run-filters select").first.select_option(index=1)

    page.goto(f"{served.url}/s/acme{AGENT}")
    page.get_by_label("Prompt").fill("Changed")
    page.get_by_label("Prompt").fill("Be brief.")
    page.get_by_role("navigation", name="Agent").get_by_role("link", name="Variables").click()
    page.get_by_label("api_key", exact=True).fill("hush-4f9a71")
    press(page, "Save variables")
    page.get_by_text("Leave it blank to keep it").wait_for()
    follow(page, "functions.yaml")
    Editor(page, "text")
    follow(page, "Steps")
    follow(page, "New step")
    page.get_by_label("Prompt").fill("Never mind")
    follow(page, "Cancel")
    page.get_by_text("No steps").wait_for()

    page.goto(f"{served.url}/s/acme/settings/keys/")
    follow(page, "New key")
    page.get_by_label("Name").fill("Shown once")
    press(page, "Create key")
    follow(page, "Done")
    page.get_by_role("link", name="New key").wait_for()
    assert questions.asked == []


def test_the_table_asks_on_escape_and_is_applied_by_the_shortcuts(questions, served, page):
    visit(page, served, "/functions/greet/")
    definition, table = Editor(page, "definition"), page.locator("#parameters")
    description = table.get_by_label("What the function does")
    press(page, "Edit as a table")
    description.press("Escape")
    expect(table).to_be_hidden()

    press(page, "Edit as a table")
    description.fill("Says hello.")
    for _ in range(3):
        page.keyboard.press("Escape")
    assert questions.asked == ["confirm"] * 3
    table.get_by_label("Name").fill("")
    page.keyboard.press("Control+s")
    expect(table.get_by_role("alert")).to_contain_text("Give every argument a name")
    table.get_by_label("Name").fill("city")
    page.keyboard.press("Control+s")
    expect(page.locator("#toasts")).to_contain_text("Saved revision 2")
    assert "Says hello." in definition.text

    press(page, "Edit as a table")
    description.fill("Says hi.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#result")).to_contain_text("Succeeded")
    assert "Says hi." in definition.text

    questions.agree = True
    press(page, "Edit as a table")
    press(page, "Remove this argument")
    page.keyboard.press("Escape")
    expect(table).to_be_hidden()
    follow(page, "Agents")
    page.get_by_role("link", name="New agent").wait_for()
    assert questions.asked == ["confirm"] * 4


def test_a_yaml_entry_that_is_filled_in_is_not_left_out_of_a_save(questions, served, page):
    visit(page, served, f"{AGENT}functions.yaml/")
    editor, form, toasts = Editor(page, "text"), page.locator("#entry-form"), page.locator("#toasts")
    form.get_by_label("What it does").select_option("end_call")
    form.get_by_label("Name", exact=True).fill("goodbye")
    page.keyboard.press("Control+s")
    expect(toasts).to_contain_text("Saved revision")
    assert "goodbye" in editor.text and questions.asked == []

    form.get_by_label("Name", exact=True).fill("track")
    follow(page, "Overview")
    form.get_by_label("When the model").fill("To find a parcel.")
    form.get_by_label("URL").fill("https://parcels.example/track")
    press(page, "Save")
    expect(toasts).to_contain_text("No changes to save")
    questions.agree = True
    press(page, "Save")
    expect(toasts).to_contain_text("Saved revision")
    assert "parcels.example" in editor.text
    follow(page, "Overview")
    page.get_by_label("Prompt").wait_for()
    assert questions.asked == ["confirm"] * 3


def test_enter_in_the_callers_box_asks_before_it_erases_a_chat(questions, served, page):
    visit(page, served, f"{AGENT}playground/")
    caller, state, entries = (page.locator(each) for each in ("#caller", "#chat-state", "#chat-log > li"))
    caller.fill("+15550100")
    with page.expect_navigation():
        caller.press("Enter")
    expect(state).to_contain_text("+15550100")
    page.get_by_label("Message").fill("Hello")
    press(page, "Send")
    expect(entries).to_have_count(1)

    caller.fill("+15550199")
    caller.press("Enter")
    expect(entries).to_have_count(1)
    questions.agree = True
    caller.press("Enter")
    expect(state).to_contain_text("+15550199")
    assert questions.asked == ["confirm", "confirm"]
