"""The Steps tab and the functions.yaml editor."""

import pytest

from functions_app.formats.functions_yaml.templates import kinds
from functions_app.models import Draft
from tests.support.cast import HTMX, make_pair
from tests.support.yaml_entries import builtin

OWN, GREET = "/agents/desk/functions.yaml/", "/agents/desk/steps/greet/functions.yaml/"


def post(person, path, text, base_revision=0, **more):
    response = person.post(
        person.home + path, {"text": text, "base_revision": base_revision, **more}, headers=HTMX
    )
    assert response.status_code == 200, response.text
    return response.json()


@pytest.fixture
def steps(cast, desk):
    desk.put()
    for step in ("greet", "book"):
        assert (
            cast.editor.send("/agents/desk/steps/-/new/", step=step, prompt=f"Now {step}.").status_code == 302
        )
    return lambda: [step["slug"] for step in desk.put()["steps"]]


def test_steps_are_added_changed_moved_and_deleted(cast, desk, steps):
    assert "already a step" in cast.editor.send("/agents/desk/steps/-/new/", step="greet").text
    assert "Typed." in cast.editor.send("/agents/desk/steps/-/new/", step="Not a slug", prompt="Typed.").text
    saved = cast.editor.send("/agents/desk/steps/book/", prompt="Book it.", functions=["lookup_order"])
    assert saved.url.endswith("/variables/") and desk.names() == []
    cast.editor.send("/agents/desk/steps/book/move/", way="up")
    assert steps() == ["book", "greet"] and desk.names("c2") == ["lookup_order"]
    assert "In step book" in cast.viewer.page("/agents/desk/")
    cast.editor.send("/agents/desk/", name="Desk", time_zone="Europe/Zurich")
    assert desk.names("c2") == ["lookup_order"] and desk.put()["time_zone"] == "Europe/Zurich"
    cast.editor.send("/agents/desk/steps/book/delete/")
    assert steps() == ["greet"]


def test_a_step_that_a_function_leads_to_stays_where_it_is(cast, steps):
    post(cast.editor, f"{GREET}save/", builtin("go", "proceed"), 1)
    assert "no next step" in cast.editor.send("/agents/desk/steps/book/delete/").text
    assert (
        "Not moved" in cast.editor.get(cast.editor.send("/agents/desk/steps/book/move/", way="up").url).text
    )
    assert steps() == ["greet", "book"]


def test_the_form_appends_a_correct_entry_of_every_kind(cast, desk, steps, calcom, twilio):
    desk.connect(calcom)
    desk.connect(twilio)
    desk.put(transfer={"enabled": True, "to": "+442079460000"})
    text = "# Ours\n[]\n"
    argument = {"name:1": "city", "type:1": "string", "description:1": "no", "name:2": "", "type:2": "string"}
    for number, kind in enumerate(kinds()):
        request = {"url": "https://a.example.com/x", "method": "GET"} if kind == "custom" else {}
        fields = {"kind": kind, "name": f"f{number}", "description": "Say: #1", **argument, **request}
        text = post(cast.editor, f"{GREET}add/", text, **fields)["files"]["text"]
    answer = post(cast.editor, f"{GREET}save/", text, 1)
    assert (answer["problems"], answer["revision"], len(kinds())) == ([], 2, 11) and text.startswith(
        "# Ours\n"
    )
    assert (
        "already"
        in post(cast.editor, f"{GREET}add/", text, kind="end_call", name="f0", description="d")["refusal"]
    )


def test_a_name_that_a_step_has_is_a_problem_in_the_agents_own_file(cast, steps):
    text = builtin("bye", "end_call")
    post(cast.editor, f"{GREET}save/", text, 1)
    answer = post(cast.editor, f"{OWN}save/", text)
    assert (
        answer["refusal"].startswith("Not saved")
        and "steps/greet/functions.yaml" in answer["problems"][0]["message"]
    )
    assert "unsaved draft" in cast.editor.page(OWN) and "unsaved draft" not in cast.admin.page(OWN)


def test_the_second_of_two_saves_gets_a_diff_and_keeps_its_text(cast, steps):
    post(cast.admin, f"{OWN}save/", "[] # theirs\n")
    assert "<ins>[] # mine</ins>" in post(cast.editor, f"{OWN}save/", "[] # mine\r\n")["panels"]["dialog"]
    assert Draft.objects.get().files == {"text": "[] # mine\n"}


def test_unsaved_text_runs_and_a_text_message_is_only_shown(cast, desk, steps, twilio):
    desk.connect(twilio)
    text = post(cast.editor, f"{OWN}add/", "", kind="send_sms", name="text", description="d")["files"]["text"]
    fields = {
        "function": "text",
        "caller": "+447700900123",
        "arguments": '{"to": "+447700900123", "message": "Hi"}',
    }
    assert (
        "Only shown" in post(cast.editor, f"{OWN}run/", text, **fields)["panels"]["result"]
        and not twilio.messages
    )
    post(cast.editor, f"{OWN}run/", text, send_texts="on", **fields)
    assert [message["Body"] for message in twilio.messages] == ["Hi"]


def test_a_function_is_not_renamed_to_a_declared_name(cast, desk):
    desk.script(make_pair())
    desk.put(functions=["greet"], functions_yaml=builtin("bye", "end_call"))
    assert "in a functions.yaml" in cast.editor.send("/functions/greet/rename/", name="bye").text
    assert desk.names() == ["greet", "bye"]


def test_a_deleted_step_leaves_nothing_behind_and_code_that_names_it_is_pointed_out(cast, desk, steps):
    cast.editor.edit("save", make_pair("go", 'air.proceed("book")'))
    desk.put(functions=["go"])
    book = "/agents/desk/steps/book/"
    post(cast.editor, f"{book}functions.yaml/save/", builtin("keep", "save_variable", city="string"), 1)
    post(cast.editor, f"{book}functions.yaml/check/", "# Unsaved", 2)
    desk.call("go")
    run = desk.call("keep", {"city": "Bern"})["run_id"]
    assert "The code of go moves to it" in cast.editor.page(f"{book}delete/")

    cast.editor.send(f"{book}delete/")
    assert "There is no step <code>book</code>" in cast.viewer.page("/agents/desk/steps/")
    assert book not in cast.viewer.page(f"/runs/{run}/")
    cast.editor.send("/agents/desk/steps/-/new/", step="book")
    assert "This is your unsaved draft" not in cast.editor.page(f"{book}functions.yaml/")
    assert desk.tools()["step"] == "greet"


def test_a_function_that_would_never_be_offered_gets_a_warning(cast, desk, twilio):
    text = builtin("text", "send_sms", to="string", message="string") + builtin("person", "human_transfer")
    desk.put()
    problems = post(cast.editor, f"{OWN}check/", text)["problems"]
    assert [(each["code"], each["severity"], each["line"]) for each in problems] == [
        ("not_offered", "warning", 1),
        ("not_offered", "warning", 2),
    ]
    desk.connect(twilio)
    desk.put(transfer={"enabled": True, "to": "+442079460000"})
    assert post(cast.editor, f"{OWN}check/", text)["problems"] == []
