"""An HTTP function is given its API key without any typing in the file."""

from playwright.sync_api import expect

from tests.support.live import Editor, Questions, visit
from tests.support.screens import faults_of
from tests.support.yaml_samples import TRACK

EDITOR = "/agents/desk/functions.yaml/"
KEY = "4f9a71c2e8b3d6a0"


def test_a_key_is_chosen_in_the_form_filled_in_after_the_save_and_sent(desk, served, web_server, page):
    crm = web_server()
    crm.route("/ask", "Found.")
    desk.put()
    visit(page, served, EDITOR)
    form = page.locator("#entry-form")
    form.get_by_label("Name", exact=True).fill("ask")
    form.get_by_label("When the model").fill("To find a customer.")
    form.get_by_label("URL").fill(f"{crm.url}/ask")
    form.get_by_role("button", name="Add header").click()
    form.get_by_label("Header's name").fill("Accept")
    form.get_by_label("Header's value").fill("text/plain")
    form.get_by_label("Authentication").select_option("header")
    form.get_by_label("Header", exact=True).fill("X-Api-Key")
    form.get_by_label("Name of the secret").fill("crm")
    faults = faults_of(page)
    page.get_by_role("button", name="Add to the file").click()
    expect(form.get_by_label("Name of the secret")).to_be_hidden()
    expect(form.get_by_label("Header's name")).to_have_count(0)

    expect(page.get_by_label("Function", exact=True)).to_have_value("ask")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#result").get_by_role("link", name="Variables")).to_be_visible()
    assert not faults + faults_of(page)

    page.get_by_role("button", name="Save", exact=True).click()
    page.wait_for_url("**/desk/variables/")
    expect(page.locator("#toasts")).to_contain_text("Now fill in crm.")
    page.get_by_label("crm", exact=True).fill(KEY)
    page.get_by_role("button", name="Save variables").click()
    expect(page.locator("#toasts")).not_to_contain_text("Now fill in")
    assert desk.call("ask")["reply"] == "Found."
    [request] = crm.requests
    assert (request.headers["X-Api-Key"], request.headers["Accept"]) == (KEY, "text/plain")


def test_someone_who_stays_for_a_half_filled_form_can_save_again(desk, served, page):
    desk.put(functions_yaml=TRACK.replace("{}", "\n      Authorization: Bearer ${crm}"))
    visit(page, served, EDITOR)
    editor, questions = Editor(page, "text"), Questions(page)
    page.locator("#entry-form").get_by_label("Name", exact=True).fill("half")
    page.get_by_role("button", name="Move it to auth").click()
    page.get_by_role("button", name="Save", exact=True).click()
    with page.expect_event("dialog"):
        page.get_by_role("button", name="Save anyway").click()
    expect(page.get_by_role("link", name="Go to Variables")).to_be_visible()
    editor.replace("4000", "5000")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#toasts")).to_have_text("Saved revision 3.")
    assert len(questions.asked) == 1
