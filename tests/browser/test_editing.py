"""The editor when things go wrong around it, and its aids."""

from playwright.sync_api import expect

from tests.support.live import Editor, set_up, sign_in

START = "async def run(air):"


def open_editor(page, console, name="lookup_order"):
    page.goto(f"{console.url}/s/acme/functions/{name}/")
    return Editor(page)


def note(editor, text):
    editor.replace(START, f"# {text}\n{START}")


def save(page):
    page.get_by_role("button", name="Save", exact=True).click()


def test_typing_survives_an_expired_session_a_restart_and_a_second_tab(page, start_console):
    console = start_console()
    set_up(page, console)
    code, toasts = open_editor(page, console), page.locator("#toasts")

    page.context.clear_cookies(name="airscript_session")
    note(code, "signed out")
    with page.context.expect_page() as opened:
        toasts.get_by_role("link", name="Sign in in a new tab").click()
    second = opened.value
    sign_in(second)
    save(page)
    expect(toasts).to_contain_text("Saved as your own copy")

    console.stop()
    note(code, "server down")
    expect(toasts).to_contain_text("cannot be reached")
    console.start()
    expect(toasts).to_be_empty()
    other = open_editor(second, console)
    assert "# signed out\n# server down" in other.text

    note(other, "second tab")
    save(second)
    expect(second.locator("#toasts")).to_contain_text("Saved revision 3")
    note(code, "first tab")
    save(page)
    expect(page.get_by_role("dialog").locator("del")).to_have_text("# second tab")
    expect(page.get_by_role("dialog").locator("ins")).to_have_text("# first tab")
    page.get_by_role("button", name="Save mine over it").click()
    expect(toasts).to_contain_text("Saved revision 4")

    page.context.clear_cookies(name="airscript_session")
    note(code, "then reloaded")
    expect(toasts).to_contain_text("signed out")
    page.once("dialog", lambda dialog: dialog.accept())
    page.reload()
    sign_in(page)
    assert "# first tab\n# then reloaded" in Editor(page).text


def test_completion_and_raw_json_help_to_write_and_try_a_function(page, start_console):
    console = start_console()
    set_up(page, console)
    page.get_by_role("link", name="New function").click()
    page.get_by_label("Name").fill("echo")
    page.get_by_label("Description").fill("Says it back.")
    page.get_by_role("button", name="Create function").click()
    code = Editor(page)
    code.fill(f"{START}\n    ")
    for typed, offered in [("air.repl", "reply_to_llm"), ('air.args["to', "topic")]:
        page.keyboard.type(typed, delay=40)
        expect(page.locator(".ace_autocomplete .ace_selected")).to_contain_text(offered)
        page.keyboard.press("Tab")
    assert code.text == f'{START}\n    air.reply_to_llm(air.args["topic"])'

    topic, raw = page.get_by_role("textbox", name="topic"), page.get_by_label("Raw JSON")
    text = page.get_by_label("Arguments as JSON")
    topic.fill("tea")
    raw.check()
    expect(text).to_have_value('{\n  "topic": "tea"\n}')
    text.fill('{"topic": "Zürich",}')
    raw.click()
    expect(page.locator("#toasts")).to_contain_text("valid JSON")
    expect(text).to_be_visible()
    text.fill('{"topic": "Zürich"}')
    page.keyboard.press("Control+Enter")
    expect(page.locator(".reply")).to_have_text("Zürich")
    raw.uncheck()
    Editor(page, "definition").replace("What the user asked about.", "The subject.")
    expect(page.locator("#run-form")).to_contain_text("The subject.")
    expect(topic).to_have_value("Zürich")
