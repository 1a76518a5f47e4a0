"""The YAML editor's two forms on a laptop's screen, and what it tells of steps and unsaved files."""

from playwright.sync_api import expect

from tests.support.api_agent import eventually
from tests.support.live import Editor, visit
from tests.support.screens import faults_of
from tests.support.yaml_samples import arg, custom, entry, text_of

LAPTOP = {"width": 1280, "height": 800}
STEPS = [{"slug": slug, "functions_yaml": "[]"} for slug in ("greet", "book")]
# The options of the form's lists that are wider than the room beside the arrow.
CUT_OFF = """form => [...form.querySelectorAll("option")].filter((option) => {
    const select = option.closest("select");
    if (!select?.offsetWidth) return false;
    const pen = document.createElement("canvas").getContext("2d");
    pen.font = getComputedStyle(select).font;
    return pen.measureText(option.text).width > select.clientWidth - 40;
}).map((option) => option.text)"""


def test_a_step_is_given_its_way_on_with_a_double_click_and_marked_until_saved(desk, served, page):
    desk.put(steps=STEPS)
    page.set_viewport_size(LAPTOP)
    visit(page, served, "/agents/desk/steps/greet/")
    expect(page.get_by_text("The step greet has no way on")).to_be_visible()
    page.get_by_role("link", name="Steps", exact=True).click()
    page.wait_for_url("**/steps/")
    expect(page.get_by_text("has no way on")).to_have_count(1)
    page.get_by_role("link", name="Open its functions.yaml").click()
    editor, form = Editor(page, "text"), page.locator("#entry-form")
    marked = page.get_by_role("link", name="(unsaved)")
    expect(page.locator("#problems")).to_contain_text("no way on")
    expect(marked).to_have_count(0)
    assert form.evaluate(CUT_OFF) == []

    form.get_by_label("What it does").select_option("proceed")
    held = []
    page.route("**/add/", lambda route: held.append(route))
    # Two presses before the answer, too far apart to count as a double click.
    for _ in range(2):
        page.get_by_role("button", name="Add to the file").click()
    # Playwright hands a route over only while it is being waited on.
    eventually(lambda: held, pause=lambda: page.wait_for_timeout(20))
    held[0].continue_()
    expect(page.locator("#toasts")).to_have_text("Added move_on. Save to keep it.")
    expect(marked).to_contain_text("steps/greet")
    assert len(held) == 1
    # A double click's second half, after the answer has emptied the form.
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.locator("#problems")).to_contain_text("No problems")
    assert page.locator("#toasts").inner_text() in ("Added move_on. Save to keep it.", "")
    expect(form.get_by_label("Name", exact=True)).not_to_be_focused()
    assert editor.text.count("move_on") == 1

    page.get_by_role("link", name="steps/book").click()
    page.wait_for_url("**/book/functions.yaml/")
    expect(marked).to_contain_text("steps/greet")
    faults = faults_of(page)
    page.get_by_role("link", name="Steps", exact=True).click()
    page.wait_for_url("**/steps/")
    assert not faults + faults_of(page)
    page.get_by_role("link", name="Unsaved changes").click()
    Editor(page, "text")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#toasts")).to_contain_text("Saved")
    expect(marked).to_have_count(0)


def test_six_arguments_and_the_reply_are_in_view(desk, served, web_server, page):
    parcels = web_server()
    parcels.route("/parcels/1", "On its way.")
    execution = custom(url=parcels.url + "/parcels/{a}")
    desk.put(functions_yaml=text_of(entry(args=[arg(name) for name in "abcdef"], execution=execution)))
    page.set_viewport_size(LAPTOP)
    visit(page, served, "/agents/desk/functions.yaml/")
    Editor(page, "text")
    fields = page.locator("[data-argument]").all()
    assert len(fields) == 6
    for field in fields:
        expect(field).to_be_in_viewport(ratio=1)
    expect(page.get_by_label("Really send texts")).to_be_in_viewport(ratio=1)

    # Each form gets the room while it is in use.
    page.get_by_label("What it does").focus()
    expect(page.get_by_label("Argument's description")).to_be_in_viewport(ratio=1)
    page.get_by_role("heading", name="Try it").click()
    for field in fields:
        expect(field).to_be_in_viewport(ratio=1)
    for field in fields:
        field.fill("1")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#result .reply")).to_have_text("On its way.")
    expect(page.locator("#result .reply")).to_be_in_viewport(ratio=1)
