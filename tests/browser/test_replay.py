"""Replay in the editor and before a save, and the choice of services for a global, in Chromium."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections
from playwright.sync_api import expect

from functions_app.actions.actors import platform_actor, service_actor
from functions_app.actions.functions import save_function
from functions_app.formats.function.pair import Pair
from functions_app.queries.catalogue import find_function
from tests.support.api_agent import call, offer
from tests.support.cast import make_pair
from tests.support.globals import BY_SURNAME, GREET, GREETING, add_clinics, greet_with, share_greet
from tests.support.live import Editor, sign_in, visit
from tests.support.screens import faults_of

MARKUP = "Bo <img src=x onerror=alert(1)>"


@pytest.fixture
def called(served):
    """Acme's own `greet`, with three calls."""
    offer(served, GREET)
    call_three_times(served)
    return served


def call_three_times(served):
    for who in ("Ada Lovelace", MARKUP, "Cy"):
        call(served, arguments={"who": who})


@pytest.fixture
def shared(cast, served):
    """The global `greet` among twelve services, of which two call it and one has a copy."""
    add_clinics(10)
    share_greet(cast, served, acme=["Ada Lovelace"], globex=["Cy"])
    save_function(service_actor(cast.owner.user, "clinic-01"), pair=greet_with("pass"))
    return served


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def edit(page, served, body):
    visit(page, served, "/functions/greet/")
    Editor(page).replace(GREETING, body)


def edit_global(page, served, body):
    page.goto(f"{served.url}/platform/functions/greet/")
    sign_in(page)
    Editor(page).replace(GREETING, body)


def hold_replays(page):
    """Leaves every replay unanswered, as a busy server would."""
    page.route("**/replay/", lambda route: None)


def test_a_difference_opens_as_before_and_after_and_is_kept_as_a_test(called, page):
    edit(page, called, BY_SURNAME)
    press(page, "Replay")
    panel = page.locator("#replay")
    expect(panel).to_contain_text("2 of the last 3 calls give another reply. 1 would now fail.")
    panel.get_by_text("2 give another reply").click()
    expect(panel.locator(".before")).to_contain_text(f"Hello {MARKUP}")
    expect(panel.locator(".after")).to_contain_text("Hello <img")
    expect(panel.locator("img")).to_have_count(0)
    faults = faults_of(page)

    press(panel, "Keep as a test")
    expect(page.locator("#tests")).to_contain_text("Failed")
    assert f"Hello {MARKUP}" in Editor(page, "tests").text
    page.get_by_role("tab", name="Replay").click()
    expect(panel.get_by_role("status")).to_have_text("")

    Editor(page).replace(BY_SURNAME, GREETING)
    expect(panel.get_by_role("status")).to_have_text("The text has changed since this replay.")
    press(panel, "Replay again")
    expect(panel).to_contain_text("3 of the last 3 calls give the same result.")
    assert not faults


def test_a_save_asks_only_about_calls_that_would_newly_fail(served, page):
    offer(served, GREET)
    edit(page, served, GREETING.replace("Hello", "Hi"))
    expect(page.get_by_role("tab", name="Replay")).to_be_hidden()
    call_three_times(served)
    press(page, "Save")
    expect(page.locator("#toasts")).to_have_text(
        "Saved revision 2. 3 of the last 3 calls give another reply."
    )
    page.get_by_role("tab", name="Replay").click()
    expect(page.locator("#replay")).to_contain_text("3 give another reply")

    Editor(page).fill(greet_with(BY_SURNAME).code)
    press(page, "Save")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".replay-summary")).to_contain_text("1 would now fail.")
    page.keyboard.press("Enter")
    faults = faults_of(page)
    assert served.api("GET", "/functions/greet").json()["revision"] == 2
    press(dialog, "Save anyway")
    expect(page.locator("#toasts")).to_contain_text("Saved revision 3.")

    Editor(page).replace("Hello", "Dear")
    press(page, "Save")
    expect(page.locator("#toasts")).to_contain_text("Saved revision 4.")
    assert not faults


def test_the_question_tells_of_rejected_arguments_once(called, page):
    visit(page, called, "/functions/greet/")
    Editor(page, "definition").fill(make_pair(who="string", title="string").definition)
    press(page, "Save")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator("[data-rejects]")).to_be_visible()
    expect(dialog.get_by_text("The new schema would reject")).to_be_hidden()

    hold_replays(page)
    press(dialog, "Replay again")
    press(dialog, "Stop")
    expect(dialog.get_by_text("Stopped before any call was replayed.")).to_be_visible()
    expect(dialog.get_by_text("The new schema would reject 3 of 3")).to_be_visible()


def test_a_slow_or_refused_replay_holds_up_no_save(called, page):
    edit(page, called, BY_SURNAME)
    toasts = page.locator("#toasts")
    page.clock.install()
    hold_replays(page)
    press(page, "Save")
    press(page, "Cancel")
    expect(toasts).to_contain_text("Not saved")

    press(page, "Save")
    expect(page.locator("#save-progress")).to_contain_text("Replaying")
    Editor(page).replace("Hello", "Typed meanwhile")
    press(page, "Save now")
    expect(toasts).to_have_text("Saved revision 2. Not all of its recent calls were replayed first.")
    assert called.api("GET", "/functions/greet").json()["code"] == greet_with(BY_SURNAME).code
    expect(page.locator("#save-state")).to_have_text("Unsaved changes")

    press(page, "Save")
    expect(page.locator("#save-progress")).to_be_visible()
    page.clock.fast_forward(9000)
    expect(toasts).to_contain_text("Saved revision 3.")

    page.route("**/replay/", lambda route: route.fulfill(status=503))
    Editor(page).replace("Typed", "Written")
    press(page, "Save")
    expect(toasts).to_contain_text("Saved revision 4.")


def test_a_link_that_is_followed_during_a_save_waits_for_it(called, page):
    edit(page, called, GREETING.replace("Hello", "Hi"))
    held = []
    page.route("**/replay/", lambda route: held.append(route))
    press(page, "Save")
    expect(page.locator("#save-progress")).to_be_visible()
    page.get_by_role("link", name="Agents").click()
    held[0].continue_()
    page.wait_for_url("**/agents/")
    assert called.api("GET", "/functions/greet").json()["revision"] == 2


def test_a_global_that_would_fail_somewhere_is_tried_elsewhere_and_then_released(shared, page):
    edit_global(page, shared, BY_SURNAME)
    dialog = page.get_by_role("dialog")
    press(page, "Save")
    press(dialog, "Save for all services")
    dialog.get_by_text("1 would now fail", exact=True).click()
    expect(dialog.get_by_role("link", name="Open Globex")).to_be_visible()
    faults = faults_of(page)

    press(dialog, "Try it on some services first")
    expect(dialog.get_by_role("button", name="Choose a service")).to_be_disabled()
    expect(dialog.get_by_label("Clinic 01")).to_be_disabled()
    dialog.get_by_label("Acme").check()
    dialog.get_by_label("Filter services").fill("ic 07")
    expect(dialog.locator("[data-service]:visible .truncate")).to_have_text(["Acme", "Clinic 07"])
    dialog.get_by_label("Clinic 07").check()
    faults += faults_of(page)
    press(dialog, "Try on 2 services")
    expect(page.locator("#toasts")).to_contain_text(
        "as a trial in 2 services. The last call gives another reply."
    )

    press(page, "Save")
    expect(dialog.get_by_label("Clinic 07")).to_be_checked()
    dialog.get_by_label("Releases the trial").check()
    press(dialog, "Save for all services")
    expect(dialog).to_contain_text("and ends the trial in Acme, Clinic 07")
    press(dialog, "Save anyway")
    expect(page.locator("#toasts")).to_contain_text("to all services.")
    assert not faults


@pytest.fixture
def tested(cast, shared):
    """Gives the global a test. Yields a way to act as the platform while the page is open."""
    tests = "- name: greets\n  args: {who: Ada}\n  expect: {reply: Hello Ada}\n"
    actor = platform_actor(cast.owner.user)
    save_function(actor, pair=Pair("greet", GREET.code, GREET.definition, tests))
    # Django refuses queries on Playwright's thread.
    with ThreadPoolExecutor(1) as pool:
        yield lambda work: pool.submit(work, actor).result()
        pool.submit(connections.close_all)


def test_the_choice_outlasts_failed_tests_and_a_conflict(shared, tested, page):
    edit_global(page, shared, GREETING.replace("Hello", "Hi"))
    dialog = page.get_by_role("dialog")
    press(page, "Save")
    dialog.get_by_label("Try on chosen services").check()
    dialog.get_by_label("Globex").check()
    press(dialog, "Try on 1 service")
    expect(dialog).to_contain_text("This change fails a saved test")
    expect(dialog).to_contain_text("This save is a trial in Globex.")
    expect(dialog).to_contain_text("The last call gives another reply.")
    press(dialog, "Keep editing")

    press(page, "Save")
    expect(dialog.get_by_label("Globex")).to_be_checked()
    tested(
        lambda actor: save_function(actor, pair=greet_with(f"{GREETING}  # A colleague's."), keep_tests=True)
    )
    press(dialog, "Try on 1 service")
    expect(dialog).to_contain_text("This save is a trial in Globex.")
    press(dialog, "Save mine over it")
    press(dialog, "Save anyway")
    expect(page.locator("#toasts")).to_contain_text("as a trial in 1 service.")
    trying = tested(lambda _actor: find_function(None, "greet").trial_services)
    assert [service.slug for service in trying] == ["globex"]


def test_keeping_a_services_call_in_a_global_asks_first(shared, page):
    edit_global(page, shared, BY_SURNAME)
    press(page, "Replay")
    page.locator("#replay .badge", has_text="1 would now fail").click()
    press(page, "Keep as a test…")
    dialog = page.locator("#dialog")
    expect(dialog).to_contain_text("would hold data of Globex")
    assert "Cy" not in Editor(page, "tests").text
    press(dialog, "Add the test")
    expect(page.locator("#tests")).to_contain_text("Failed")
    assert "Hello Cy" in Editor(page, "tests").text
