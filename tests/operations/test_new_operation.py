"""A further operation is one module."""

import re
import sys

import pytest

from functions_app import operations
from functions_app.formats.functions_yaml.templates import kinds
from tests.support.paths import DOCS
from tests.support.yaml_samples import arg, builtin, entry, read, text_of

MODULE = '''
"""`brief_staff`: saves a note for the person who takes the call, and hands the caller over."""

from functions_app.operations.execution import OperationCall, Setup
from functions_app.operations.operation import Argument, Key, Operation, Template


class BriefStaff(Operation):
    name = "brief_staff"
    template = Template("Transfer with a note", arguments=[Argument("note", "What the caller wants.")])
    keys = (Key("saveAs"),)

    async def run(self, call: OperationCall) -> str:
        call.changes.save({self.options.get("saveAs", "note"): call.arguments["note"]})
        call.changes.transfer()
        return "The staff have the note."

    def withheld_until(self, setup: Setup) -> str | None:
        if not setup.can_transfer:
            return "turn on transfers"
        return None


OPERATION = BriefStaff
'''
RECIPE = re.search(r"```python\n(.*?)```", (DOCS / "architecture.md").read_text(encoding="utf-8"), re.S)[1]
EDITOR = "/agents/desk/functions.yaml/"
TRANSFER = {"enabled": True, "to": "+442079460000"}
BUILT_IN = "save_variable, proceed, end_call, human_transfer, send_sms, integration"


@pytest.fixture(autouse=True)
def new_module(tmp_path, monkeypatch, request):
    """Installs MODULE, or the module that a test names with its source."""
    name, source = getattr(request, "param", ("brief_staff", MODULE))
    (tmp_path / f"{name}.py").write_text(source, encoding="utf-8")
    with monkeypatch.context() as patch:
        patch.setattr(operations, "__path__", [*operations.__path__, str(tmp_path)])
        operations.discover(operations.__path__)
    yield
    operations.discover(operations.__path__)
    del sys.modules[f"functions_app.operations.{name}"]


def briefing(note_type="string", **options):
    return text_of(entry(args=[arg("note", note_type)], execution=builtin("brief_staff", **options)))


def only_message(text):
    [problem] = read(text)[1]
    return problem.message


def test_it_is_listed_after_those_that_have_a_position():
    unknown = text_of(entry(execution=builtin("dance")))
    assert only_message(unknown).endswith(f"The choices are {BUILT_IN}, brief_staff.")
    assert list(kinds())[-1] == "brief_staff"


def test_its_keys_and_arguments_are_checked():
    assert read(briefing(saveAs="wish"))[1] == []
    assert only_message(briefing("integer")) == "The argument note of brief_staff must have type: string."
    assert "Did you mean saveAs?" in only_message(briefing(save_as="wish"))
    misplaced = text_of(entry(execution=builtin("end_call", saveAs="wish")))
    assert "It belongs to operation: brief_staff only." in only_message(misplaced)


def test_the_form_adds_it_and_the_api_calls_it(cast, desk):
    desk.put(transfer=TRANSFER)
    assert "Transfer with a note" in cast.editor.page(EDITOR)
    fields = {"kind": "brief_staff", "name": "brief", "description": "d", "saveAs": "wish"}
    added = cast.editor.send(f"{EDITOR}add/", text="", **fields)
    desk.put(functions_yaml=added.json()["files"]["text"])

    result = desk.call("brief", {"note": "A refund."})
    assert result["reply"] == "The staff have the note."
    assert result["conversation"]["variables"] == {"wish": "A refund."}
    assert result["events"] == [{"type": "transfer", "to": TRANSFER["to"]}]


def test_it_is_offered_only_once_the_agent_is_set_up_for_it(cast, desk):
    desk.put(functions_yaml=briefing())
    assert "not offered this function until you turn on transfers." in cast.editor.page(EDITOR)
    assert desk.names() == []
    desk.put(transfer=TRANSFER)
    assert desk.names() == ["f"]


@pytest.mark.parametrize("new_module", [("count_words", RECIPE)], indirect=True, ids=["count_words"])
def test_the_recipe_in_the_docs_works(desk):
    desk.put(functions_yaml=text_of(entry(args=[arg("text", "string")], execution=builtin("count_words"))))
    assert desk.call("f", {"text": "one two three"})["reply"] == "3 words."
