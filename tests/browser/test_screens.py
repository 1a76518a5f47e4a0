"""Every screen, wide and at phone width, and in both themes: new and empty, and full of long names."""

import pytest

from tests.support.live import Editor, set_up, sign_in
from tests.support.routes import Scene, routes
from tests.support.screens import faults_of

PATHS = [path for _, path in routes("console.urls")]
EMPTY_SCREENS = [
    "functions/",
    "functions/-/deleted/",
    "agents/",
    "knowledge/",
    "runs/",
    "approvals/",
    "settings/keys/",
    "settings/store/",
]


def faults_at(page, url):
    page.goto(url)
    if page.locator("#workbench").count():
        Editor(page)
    return faults_of(page)


def is_screen(page, url):
    """Not a redirect, a download, a fragment or a route that takes only posts."""
    response = page.request.get(url, max_redirects=0)
    return response.ok and response.body().lstrip().lower().startswith(b"<!doctype html")


@pytest.fixture
def urls(cast, served, calcom):
    scene = Scene(cast, served, calcom, name_ending="andmuchmore" * 4)
    conversation = "s/<service>/runs/conversation/?agent=<agent>&id=<agent>"
    return [served.url + scene.fill(path) for path in (*PATHS, conversation)]


def test_every_route_that_shows_a_screen_passes_axe_and_fits_long_names(urls, served, page):
    page.goto(f"{served.url}/accounts/login/")
    sign_in(page)
    screens = [url for url in urls if is_screen(page, url)]
    faults = [fault for url in screens for fault in faults_at(page, url)]
    assert len(screens) > 60 and not faults, "\n".join(faults)


def test_a_new_console_passes_axe_when_empty_and_with_errors(page, start_console):
    console = start_console()
    faults = faults_at(page, console.link)
    set_up(page, console)
    for path in EMPTY_SCREENS:
        faults += faults_at(page, f"{console.url}/s/acme/{path}")

    page.goto(f"{console.url}/s/acme/functions/-/new/")
    page.get_by_label("Name").fill("not a name")
    page.get_by_label("Description").fill("Refused.")
    page.get_by_role("button", name="Create function").click()
    page.get_by_role("alert").wait_for()
    faults += faults_of(page)

    page.goto(f"{console.url}/s/acme/functions/search_knowledge_base/")
    Editor(page).replace("async def", "ratio = 1 / 0\nasync def")
    page.get_by_role("button", name="Run").click()
    page.get_by_role("button", name="Go to line").wait_for()
    faults += faults_of(page)

    page.context.clear_cookies()
    for path in ("/accounts/login/", "/accounts/password/reset/", "/nothing-here/"):
        faults += faults_at(page, console.url + path)
    assert not faults, "\n".join(faults)
