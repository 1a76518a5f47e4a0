"""Typed text in real tabs: reloads, links followed at once, and a colleague who renames or deletes."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.api_agent import eventually, offer
from tests.support.cast import make_pair
from tests.support.live import Editor, sign_in
from tests.support.screens import faults_of

START = "async def run(air):"


@pytest.fixture
def url(served, page):
    offer(served)
    page.goto(f"{served.url}/s/acme/functions/greet/")
    sign_in(page)
    return page.url


def note(page, text):
    Editor(page).replace(START, f"# {text}\n{START}")


def save(page):
    page.get_by_role("button", name="Save", exact=True).click()


def from_menu(page, choice):
    page.get_by_label("More for").click()
    page.locator(".menu-items").get_by_role("link", name=choice).click()


def reloaded(page):
    page.reload()
    return Editor(page).text


def test_two_tabs_each_keep_their_text(url, page):
    other = page.context.new_page()
    other.goto(url)
    with page.expect_response("**/check/"):
        note(page, "one")
    Editor(other).replace(START, START)
    other.keyboard.press("Control+s")
    expect(other.locator("#toasts")).to_contain_text("No changes to save")
    with other.expect_response(lambda response: "two" in (response.request.post_data or "")):
        note(other, "two")

    assert reloaded(page).startswith(f"# one\n{START}") and page.url == url
    assert reloaded(other).startswith(f"# two\n{START}")
    assert not faults_of(other)
    other.get_by_role("link", name="Open it").click()
    expect(Editor(other).element).to_contain_text("# one")
    expect(other.get_by_text("This is your unsaved draft")).to_be_visible()
    Editor(other).fill(make_pair().code)
    expect(other.get_by_text("This is your unsaved draft")).to_be_hidden()


def test_the_last_keystrokes_survive_a_reload_and_a_closed_tab(url, page):
    note(page, "reloaded")
    assert "# reloaded" in reloaded(page)
    other = page.context.new_page()
    note(page, "closed")
    with page.expect_event("close"):
        page.close(run_before_unload=True)

    def is_there():
        other.goto(url)
        return "# reloaded\n# closed" in Editor(other).text

    eventually(is_there)


def test_a_reload_with_unsent_text_goes_on_in_the_same_draft(url, page):
    with page.expect_response("**/check/"):
        note(page, "sent")
    note(page, "unsent")
    assert "# unsent" in reloaded(page)
    save(page)
    expect(page.locator("#toasts")).to_contain_text("Saved revision 2")
    expect(page.locator(".banners")).not_to_contain_text("draft")


def test_a_tab_that_is_duplicated_with_unsent_text_gets_a_draft_of_its_own(url, page):
    page.route("**/check/", lambda route: route.abort())
    note(page, "unsent")
    with page.expect_popup() as opened:
        # Like the browser's Duplicate, this copies the tab's session storage.
        page.evaluate("() => { open(location.href) }")
    twin = opened.value
    with twin.expect_response(lambda response: "twin" in (response.request.post_data or "")):
        note(twin, "twin")
    page.unroute("**/check/")
    with page.expect_response(lambda response: "first" in (response.request.post_data or "")):
        note(page, "first")
    assert reloaded(twin).startswith(f"# unsent\n# twin\n{START}")
    assert reloaded(page).startswith(f"# unsent\n# first\n{START}")


def test_typing_stays_within_the_browsers_limit_on_history_writes(url, page):
    editor = Editor(page)
    # Safari's limit, past which it throws.
    page.evaluate("""() => {
        const replaceState = history.replaceState.bind(history);
        let count = 0;
        history.replaceState = (...values) => {
            if (++count > 100) throw new DOMException("Too many history writes", "SecurityError");
            replaceState(...values);
        };
    }""")
    editor.replace(START, f"{START} #")
    page.keyboard.type("x" * 110)
    assert "x" * 110 in reloaded(page)


def test_typing_then_cloning_or_renaming_at_once(url, page):
    note(page, "mine")
    from_menu(page, "Clone")
    expect(page.get_by_label("With my unsaved changes")).to_be_checked()
    assert not faults_of(page)
    page.get_by_role("button", name="Clone").click()
    page.wait_for_url("**/greet_copy/")
    note(page, "more")
    from_menu(page, "Rename")
    page.get_by_label("Name").fill("twin")
    page.keyboard.press("Enter")
    page.wait_for_url("**/twin/")
    assert "# mine\n# more" in Editor(page).text
    save(page)
    expect(page.locator("#toasts")).to_contain_text("Saved revision 3")


def test_a_colleague_renames_and_then_deletes_while_you_type(url, page, cast, served):
    note(page, "before")
    as_colleague(cast, "/functions/greet/rename/", name="welcome")
    save(page)
    page.wait_for_url("**/functions/welcome/")
    expect(page.locator("#toasts")).to_contain_text("greet is now called welcome")
    assert "# before" in reloaded(page)

    served.api("DELETE", "/functions/welcome")
    note(page, "after")
    save(page)
    expect(page.get_by_role("dialog")).to_contain_text("deleted")
    assert not faults_of(page)
    page.reload()
    expect(page.get_by_role("heading", name="Your draft of welcome")).to_be_visible()
    assert not faults_of(page)
    page.get_by_role("button", name="Bring back").click()
    expect(page.locator("#toasts")).to_contain_text("welcome is back, on desk")
    assert "# before\n# after" in Editor(page).text
    save(page)
    expect(page.locator("#toasts")).to_contain_text("Saved revision 4")


def test_another_function_under_the_name_gives_the_conflict_dialog(url, page, cast, served):
    note(page, "old code")
    as_colleague(cast, "/functions/greet/rename/", name="welcome")
    offer(served, make_pair(body='air.reply_to_llm("newcomer")'))
    save(page)
    expect(page.get_by_role("dialog").locator("del")).to_contain_text("newcomer")
    page.get_by_role("link", name="Go on in welcome").click()
    page.wait_for_url("**/functions/welcome/")
    assert "# old code" in Editor(page).text


def as_colleague(cast, path, **fields):
    """On a thread, since Django refuses to run beside Playwright's event loop."""
    with ThreadPoolExecutor() as pool:
        assert pool.submit(cast.admin.send, path, fields).result().status_code == 302
