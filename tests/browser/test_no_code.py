"""An agent built from steps and functions.yaml alone, and moved as a zip."""

from playwright.sync_api import expect

from tests.support.live import Editor, set_up
from tests.support.screens import faults_of


def test_a_function_is_declared_checked_run_exported_and_imported(page, web_server, start_console, tmp_path):
    parcels = web_server()
    parcels.route("/track", "On its way.")
    console = start_console()
    set_up(page, console, sample=True)
    page.goto(f"{console.url}/s/acme/agents/sample-assistant/steps/-/new/")
    page.get_by_label("Name", exact=True).fill("greet")
    page.get_by_role("button", name="Create step").click()
    page.get_by_role("link", name="greet").wait_for()
    faults = faults_of(page)
    page.get_by_role("link", name="functions.yaml").click()
    page.get_by_role("link", name="steps/greet").click()
    page.wait_for_url("**/greet/functions.yaml/")
    editor, form = Editor(page, "text"), page.locator("#entry-form")

    form.get_by_label("What it does").select_option("end_call")
    page.get_by_role("button", name="Add to the file").click()
    expect(page.get_by_label("Function", exact=True)).to_have_value("hang_up")
    form.get_by_label("Name", exact=True).fill("track")
    form.get_by_label("When the model").fill("To find a parcel.")
    form.get_by_label("URL").fill(f"{parcels.url}/track")
    form.get_by_label("Argument's name").fill("number")
    form.get_by_label("Argument's description").fill("On the receipt.")
    page.get_by_role("button", name="Add to the file").click()

    page.get_by_label("Function", exact=True).select_option("track")
    page.locator("[data-argument=number]").fill("P-1")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#result .reply")).to_have_text("On its way.")
    assert parcels.requests[0].json()["number"] == "P-1"

    editor.replace("10000", "5")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#problems")).to_contain_text("milliseconds")
    expect(editor.element.locator(".underline.error")).to_have_count(1)
    faults += faults_of(page)
    editor.replace("timeout: 5", "timeout: 5000")
    page.keyboard.press("Control+s")
    expect(page.locator("#toasts")).to_have_text("Saved revision 2.")

    page.goto(f"{console.url}/s/acme/settings/folder/")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download zip").click()
    download.value.save_as(tmp_path / "acme.zip")
    page.goto(f"{console.url}/s/acme/agents/sample-assistant/steps/greet/delete/")
    page.get_by_role("button", name="Delete").click()
    page.get_by_text("No steps").wait_for()
    page.goto(f"{console.url}/s/acme/settings/folder/")
    page.get_by_label("Zip file").set_input_files(tmp_path / "acme.zip")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("agents/sample-assistant/steps/greet/functions.yaml")).to_be_visible()
    faults += faults_of(page)
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#toasts")).to_contain_text("2 files changed")

    page.get_by_role("link", name="Runs").click()
    page.get_by_role("link", name="track").wait_for()
    faults += faults_of(page)
    page.get_by_role("link", name="track").click()
    page.get_by_text("On its way.").first.wait_for()
    assert not faults + faults_of(page)
