"""The run form: what it sends, and what it remembers."""

import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from functions_app.actions.functions import save_function
from tests.support.cast import PASSWORD, make_pair
from tests.support.chatting import make_agent
from tests.support.live import Editor, visit

ECHO = "air.reply_to_llm(air.args)"
PROPERTIES = {
    "zip": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    "tags": {"type": ["string", "array"]},
    "note": {"type": "string"},
    "id": {"type": ["integer", "null"]},
    "size": {"enum": ["S", "M"]},
}


@pytest.fixture(autouse=True)
def functions(cast):
    """Each replies with its arguments. Globex has a `greet` too."""
    make_agent(cast, make_pair("first", ECHO, city="string"), make_pair("second", ECHO, city="string"))
    parameters = {"type": "object", "properties": PROPERTIES, "required": ["zip", "id"]}
    definition = json.dumps({"name": "typed", "description": "Echoes.", "parameters": parameters})
    typed = replace(make_pair("typed", ECHO), definition=definition)
    greet = make_pair(
        body=f'air.get_config("shop_url")\n{ECHO}', city="string", password="string", to="string"
    )
    for person, pair in [(cast.editor, typed), (cast.editor, greet), (cast.stranger, greet)]:
        save_function(person.actor, pair=pair, base_revision=0)


def argument(page, name):
    return page.locator(f"[data-argument={name}]")


def run(page, button="Run"):
    """Gives the arguments that the function got, once the page has heard what to remember."""
    with page.expect_response("**/-/arguments/") as remembering:
        page.get_by_role("button", name=button, exact=True).click()
    remembering.value.finished()
    return json.loads(page.locator(".reply").last.inner_text())


def stored(page):
    page.wait_for_function("() => Object.keys(localStorage).some(key => key.startsWith('arguments:'))")
    return page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_arguments_keep_their_type_and_text_through_raw_json(served, page):
    visit(page, served, "/functions/typed/")
    Editor(page)
    raw, text = page.get_by_label("Raw JSON"), page.get_by_label("Arguments as JSON")
    argument(page, "zip").fill("90210")
    argument(page, "tags").fill("7")
    argument(page, "note").press_sequentially("a")
    argument(page, "note").press("Shift+Enter")
    raw.check()
    assert json.loads(text.input_value()) == {"zip": "90210", "tags": "7", "note": "a\n", "id": None}

    for lost, refusal in [('{"other": 1}', "no field for other"), ('{"size": "L"}', "no such choice")]:
        text.fill(lost)
        raw.click()
        expect(page.locator("#toasts")).to_contain_text(refusal)
        expect(text).to_have_value(lost)
    wanted = {"zip": "90210", "tags": ["a"], "note": "one\ntwo", "id": 12345678901234567891, "size": "M"}
    text.fill(json.dumps(wanted))
    raw.uncheck()
    assert run(page) == wanted


def test_arguments_are_remembered_for_one_user_service_and_function_without_secrets(served, page):
    visit(page, served, "/functions/greet/")
    Editor(page)
    for name, value in {"city": "Bern", "password": "hush-1", "to": "typed-2"}.items():
        argument(page, name).fill(value)
    page.get_by_label("shop_url").fill("typed-2")
    run(page)
    assert "hush-1" not in stored(page) and "typed-2" not in stored(page)

    def city_at(path):
        page.goto(served.url + path)
        Editor(page)
        return argument(page, "city").input_value()

    assert city_at("/s/acme/functions/first/") == city_at("/s/globex/functions/greet/") == ""
    assert city_at("/s/acme/functions/greet/") == "Bern"
    page.context.clear_cookies()
    page.reload()
    page.get_by_label("Email").fill("editor@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    Editor(page)
    expect(argument(page, "city")).to_have_value("")


def test_each_function_of_the_playground_has_its_own_arguments(served, page):
    visit(page, served, "/agents/support/playground/")
    function, city = page.get_by_label("Function", exact=True), argument(page, "city")
    city.fill("Bern")
    function.select_option("second")
    expect(city).to_have_value("")
    city.fill("Chur")
    assert run(page, "Call") == {"city": "Chur"}
    function.select_option("first")
    expect(city).to_have_value("Bern")
    assert "Chur" in stored(page)
    page.reload()
    function.select_option("second")
    expect(city).to_have_value("Chur")


def test_a_declared_function_remembers_its_raw_json(served, web_server, page):
    parcels = web_server()
    parcels.route("/track", "{}")
    visit(page, served, "/agents/support/functions.yaml/")
    Editor(page, "text")
    form = page.locator("#entry-form")
    form.get_by_label("Name", exact=True).fill("track")
    form.get_by_label("When the model").fill("To find a parcel.")
    form.get_by_label("URL").fill(f"{parcels.url}/track")
    form.get_by_label("Argument's name").fill("number")
    form.get_by_label("Argument's description").fill("On the receipt.")
    page.keyboard.press("Control+s")
    argument(page, "number").fill("P-1")
    page.get_by_label("Raw JSON").check()
    run(page)
    assert "P-1" in stored(page)
    page.reload()
    expect(page.get_by_label("Raw JSON")).to_be_checked()
    expect(page.get_by_label("Arguments as JSON")).to_have_value('{\n  "number": "P-1"\n}')
