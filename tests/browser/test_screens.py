"""Every screen, wide and at phone width, light and dark."""

from itertools import product

from axe_playwright_python.sync_playwright import Axe

from tests.live import Editor, set_up

# Preloading copies the stylesheets into inline styles, which the content policy refuses.
AXE_OPTIONS = {"resultTypes": ["violations"], "preload": False}
SERVICE_SCREENS = [
    "functions/",
    "functions/-/new/",
    "functions/-/upload/",
    "functions/lookup_order/",
    "functions/lookup_order/clone/",
    "functions/-/deleted/",
    "agents/",
    "agents/-/new/",
    "agents/support/",
    "agents/support/variables/",
    "agents/support/variables/paste/",
    "agents/support/delete/",
    "agents/support/variables/2/lock/",
    "agents/support/steps/-/new/",
    "agents/support/functions.yaml/history/",
    "agents/support/connect/",
    "runs/",
    "settings/keys/",
    "settings/keys/new/",
    "knowledge/upload/",
    "knowledge/",
    "knowledge/?q=refund",
    "knowledge/1/",
]
SCREENS = [
    *(f"/s/acme/{path}" for path in SERVICE_SCREENS),
    "/platform/",
    "/platform/services/new/",
    "/platform/functions/",
    "/platform/functions/lookup_order/",
    "/platform/functions/lookup_order/compare/",
    "/platform/functions/lookup_order/rename/",
    "/platform/functions/lookup_order/delete/",
    "/accounts/password/",
]


def faults_of(page):
    """Each fault of the page as it stands, with where it shows."""
    faults = []
    for width, scheme in product((390, 1440), ("dark", "light")):
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        found = [
            f"{violation['id']} at {node['target']}"
            for violation in Axe().run(page, options=AXE_OPTIONS).response["violations"]
            for node in violation["nodes"]
        ]
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            found.append("scrolls sideways")
        faults += [f"{page.url} at {width} px, {scheme}: {fault}" for fault in found]
    return faults


def test_every_screen_passes_axe_and_fits_its_width(page, start_console):
    console = start_console()
    page.goto(console.link)
    faults = faults_of(page)
    set_up(page, console, sample=True)
    page.goto(f"{console.url}/s/acme/agents/-/new/")
    page.get_by_label("Name", exact=True).fill("Support")
    page.get_by_role("checkbox", name="lookup_order").check()
    page.get_by_role("button", name="Create agent").click()
    page.wait_for_url("**/variables/")

    for path in SCREENS:
        assert page.goto(console.url + path).ok, path
        if page.locator("#workbench").count():
            Editor(page)
        faults += faults_of(page)

    page.goto(f"{console.url}/s/acme/functions/search_knowledge_base/")
    Editor(page).replace("async def", "ratio = 1 / 0\nasync def")
    page.get_by_role("button", name="Run").click()
    page.get_by_role("button", name="Go to line").wait_for()
    faults += faults_of(page)

    page.context.clear_cookies()
    for path in ("/accounts/login/", "/nothing-here/"):
        page.goto(console.url + path)
        faults += faults_of(page)
    assert not faults, "\n".join(faults)
