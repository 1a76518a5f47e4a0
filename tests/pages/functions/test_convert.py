import json
import re

from django.core.files.uploadedfile import SimpleUploadedFile

from console.pages.functions import convert, convert_progress
from functions_app.actions.actors import OPERATOR
from functions_app.actions.agents import save_agent
from functions_app.actions.functions import save_function
from functions_app.models import Function
from functions_app.queries.catalogue import find_function, origin_of
from tests.support.cast import make_pair
from tests.support.live import Editor, set_up
from tests.support.screens import faults_of

PAGE = "/functions/-/convert/"
NAMES = ("fresh", "greet", "shared", "Lookup_Order")
TOOLS = json.dumps(
    [*({"name": name, "description": "<b>Bold</b>"} for name in NAMES), {"type": "web_search"}]
)


def boxes(response):
    """Each name's token, effect and state."""
    found = re.findall(r'name="take" value="((\w+):\w+)" data-effect="(\w+)" ?(\w*)', response.text)
    return {name: (token, effect, state) for token, name, effect, state in found}


def test_the_list_says_what_each_name_would_do_and_only_the_chosen_are_saved(cast):
    save_function(cast.editor.actor, pair=make_pair("greet"))
    save_function(OPERATOR, pair=make_pair("shared"))
    listed = cast.editor.send(PAGE, upload=SimpleUploadedFile("tools.json", TOOLS.encode()))
    found = boxes(listed)
    assert [each[1:] for each in found.values()] == [
        ("adds", "checked"),
        ("replaces", ""),
        ("customises", ""),
        ("clashes", "disabled"),
    ]
    assert "<b>" not in listed.text and "the provider runs itself" in listed.text
    scope = cast.editor.actor.scope
    assert find_function(scope, "fresh") is None

    done = cast.editor.send(PAGE, text=TOOLS, add="yes", take=[found["fresh"][0], found["shared"][0]])
    assert done.status_code == 302
    assert [origin_of(find_function(scope, name)) for name in ("fresh", "shared")] == [
        "service",
        "override",
    ]
    assert find_function(scope, "greet").pair.code == make_pair("greet").code
    assert boxes(cast.editor.send(PAGE, text=TOOLS))["fresh"][1:] == ("same", "disabled")


def test_a_function_made_since_the_list_is_not_replaced_unseen(cast):
    token = boxes(cast.editor.send(PAGE, text=TOOLS))["fresh"][0]
    save_function(cast.admin.actor, pair=make_pair("fresh"))
    refused = cast.editor.send(PAGE, text=TOOLS, add="yes", take=token)
    assert "Nothing was added" in refused.text and boxes(refused)["fresh"][1:] == ("replaces", "")
    assert find_function(cast.editor.actor.scope, "fresh").current.number == 1


def test_refusals_keep_the_text(cast):
    assert "Choose a file" in cast.editor.send(PAGE).text
    assert "Tick at least one" in cast.editor.send(PAGE, text=TOOLS, add="yes").text
    broken = cast.editor.send(PAGE, text='{\n"name": "kept",}').text
    assert "Line 2 of the pasted text: JSON allows no trailing comma" in broken and "kept" in broken


def test_only_editors_convert_and_only_the_platform_makes_globals(cast):
    assert cast.viewer.send(PAGE, text=TOOLS).status_code == 403
    assert cast.stranger.post(f"/s/acme{PAGE}", {"text": TOOLS}).status_code == 404
    save_function(OPERATOR, pair=make_pair("shared"))
    found = boxes(cast.owner.post(f"/platform{PAGE}", {"text": TOOLS}))
    assert found["shared"][1] == "replaces"
    cast.owner.post(f"/platform{PAGE}", {"text": TOOLS, "add": "yes", "take": found["fresh"][0]})
    assert Function.objects.get(key="fresh").is_global


def test_a_file_is_read_filtered_and_added_in_the_browser(page, start_console, tmp_path):
    (tmp_path / "tools.json").write_text(
        json.dumps([{"name": name} for name in ("a.b", "other", "get_weather")])
    )
    console = start_console()
    set_up(page, console)
    page.goto(f"{console.url}/s/acme{PAGE}")
    page.get_by_label("File").set_input_files(tmp_path / "tools.json")
    page.get_by_role("button", name="Read").click()
    page.get_by_text("2 of 3 ticked.").wait_for()
    page.get_by_text("notes and the files").first.click()
    assert faults_of(page) == []

    page.get_by_role("button", name="Tick all", exact=True).click()
    page.get_by_text("3 of 3 ticked, 1 in place of an existing function.").wait_for()
    page.get_by_role("button", name="Add ticked functions").click()
    page.get_by_role("alert").get_by_text("saved test").wait_for()
    assert faults_of(page) == []

    page.get_by_label("Filter the list").fill("a.b")
    page.get_by_text("The filter hides 2 of those.").wait_for()
    page.get_by_label("Filter the list").fill("")
    page.get_by_role("button", name="Untick all").click()
    page.get_by_label("Filter the list").fill("a.b")
    page.get_by_role("button", name="Tick all", exact=True).click()
    page.get_by_role("button", name="Add ticked functions").click()
    page.wait_for_url("**/s/acme/functions/")
    own = page.get_by_role("region", name="Your Functions")
    assert own.locator(".row-title").all_inner_texts() == ["a_b"]
    own.get_by_role("link", name="a_b", exact=True).click()
    assert "has not been written yet" in Editor(page).text


def test_an_apis_variables_take_the_chosen_prefix(cast):
    document = "openapi: 3.1.0\npaths: {/ping: {get: {}}}"
    assert "The variable crm_url is" in cast.editor.send(PAGE, text=document, variable_prefix="crm").text


API = "openapi: 3.1.0\npaths: {/a: {get: {operationId: one}}, /b: {get: {operationId: two}}}"


def ticked(response):
    return [name for name, (_, _, state) in boxes(response).items() if state == "checked"]


def listing(response):
    """The hidden fields that come with the list."""
    return dict(re.findall(r'type="hidden" name="(listed\w*)" value="([^"]*)"', response.text))


def test_a_prefix_typed_after_reading_is_used_and_keeps_the_ticks(cast):
    listed = cast.editor.send(PAGE, text=API)
    fields = {**listing(listed), "text": API, "variable_prefix": "crm", "take": boxes(listed)["two"][0]}
    assert ticked(cast.editor.send(PAGE, fields)) == ["two"]
    assert cast.editor.send(PAGE, fields, add="yes").status_code == 302
    [added] = Function.objects.filter(service=cast.editor.actor.scope)
    assert added.name == "two" and "crm_url" in added.pair.code


def test_a_new_prefix_that_would_leave_an_agent_without_a_value_is_shown_first(cast):
    save_function(cast.editor.actor, pair=make_pair("one"))
    save_agent(cast.editor.actor, slug="desk", functions=["one"])
    listed = cast.editor.send(PAGE, text=API)
    fields = {"text": API, "variable_prefix": "crm", "take": boxes(listed)["one"][0], "add": "yes"}
    asked = cast.editor.send(PAGE, fields, **listing(listed))
    assert "Nothing was added yet" in asked.text and ticked(asked) == ["one"]
    assert 'name="needed:crm_url"' in asked.text
    fields["needed:crm_url"] = "https://crm.example"
    assert cast.editor.send(PAGE, fields, **listing(asked)).status_code == 302
    assert cast.editor.actor.service.variables.get().value == "https://crm.example"


def test_a_changed_file_is_listed_again_with_its_ticks(cast):
    token = boxes(cast.editor.send(PAGE, text=API))["two"][0]
    asked = cast.editor.send(PAGE, text=API.replace("/b", "/c"), take=token, add="yes")
    assert "Nothing was added" in asked.text and ticked(asked) == ["two"]


def test_another_format_is_named_with_its_command_and_an_unread_file_is_mentioned(cast):
    upload = SimpleUploadedFile("tools.json", TOOLS.encode())
    page = cast.editor.send(PAGE, text="swagger: 2.0", upload=upload).text
    assert "<p>This is Swagger 2" in page and '"convert-command">npx swagger2openapi' in page
    assert "The file was not read" in page


def meanwhile(monkeypatch, act):
    """Has each function added by itself, and `act` called with each count as it is made."""
    count = convert_progress.Progress.count

    def count_and_act(progress, verb, done, total):
        count(progress, verb, done, total)
        act(verb, done)

    monkeypatch.setattr(convert, "BATCH", 1)
    monkeypatch.setattr(convert_progress, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(convert_progress.Progress, "count", count_and_act)


def test_a_post_tells_its_progress_to_its_own_page_alone(cast, monkeypatch):
    tokens = [token for token, _, _ in boxes(cast.editor.send(PAGE, text=API)).values()]
    address = f"/s/acme{PAGE}"
    headers = {"HX-Request": "true", "Page-Id": "one"}
    told = []

    def ask(person, page_id="one"):
        return person.get(f"{address}progress/", headers={"Page-Id": page_id}).json()

    def listen(verb, done):
        told.append(ask(cast.editor)["text"])
        assert ask(cast.admin) == ask(cast.editor, "another") == {}

    meanwhile(monkeypatch, listen)
    cast.editor.post(address, {"text": API, "add": "yes", "take": tokens}, headers=headers)
    assert told[:2] == ["Reading 1 of 2…", "Reading 2 of 2…"]
    assert told[-2:] == ["Adding 1 of 2…", "Adding 2 of 2…"]
    assert ask(cast.editor) == {}


def test_an_adding_that_is_refused_half_way_says_what_was_added(cast, monkeypatch):
    tokens = [token for token, _, _ in boxes(cast.editor.send(PAGE, text=API)).values()]

    def take_the_name(verb, done):
        if (verb, done) == ("Adding", 1):
            save_function(cast.admin.actor, pair=make_pair("two"))

    meanwhile(monkeypatch, take_the_name)
    stopped = cast.editor.send(PAGE, text=API, add="yes", take=tokens)
    assert "Added 1 of 2 functions." in stopped.text and "two has changed" in stopped.text
    assert [each[1:] for each in boxes(stopped).values()] == [("same", "disabled"), ("replaces", "")]


def test_a_tool_that_cannot_be_strict_is_added_as_it_was_listed(cast):
    text = json.dumps({"name": "lax", "strict": True, "parameters": {"a": {"type": "string"}}})
    cast.editor.send(PAGE, text=text, add="yes", take=boxes(cast.editor.send(PAGE, text=text))["lax"][0])
    assert boxes(cast.editor.send(PAGE, text=text))["lax"][1] == "same"
