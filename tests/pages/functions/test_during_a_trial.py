"""What the pages show and allow while a global is on trial: in its services, in others, on the platform."""

import io
import json
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import strip_tags

from functions_app.actions.copying import copy_service
from functions_app.actions.errors import Conflict
from functions_app.actions.functions import Save, save_function, save_functions
from functions_app.actions.history import restore_function
from functions_app.actions.trials import withdraw_trial
from functions_app.models import Run
from functions_app.queries.catalogue import find_function
from functions_app.queries.overrides import overrides_of
from tests.support.cast import make_pair, reading
from tests.support.libraries import importer, library, reading_library
from tests.support.many_services import set_value
from tests.support.tabs import Tab
from tests.support.trials import importing, saying, words
from tests.support.variables_page import VariablesPage

TRIED = saying("zebra")
GREET = "/functions/greet/"
ON_THE_PLATFORM = "/platform/functions/greet/"


def text_of(response):
    """What a page says, without the times, which pass. For a zip, its files."""
    if response.content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(response.content))
        return str({name: archive.read(name) for name in archive.namelist()})
    html = re.sub(r"<(script|time)\b.*?</\1>", "", response.text, flags=re.DOTALL)
    return " ".join(strip_tags(html).split())


def marks(response):
    """The badges of each revision in a history."""
    rows = re.findall(r">Revision (\d+)</a>(.*?)</p>", response.text)
    return {int(number): re.findall(r">([^<]+)</span>", badges) for number, badges in rows}


@pytest.mark.parametrize("has_a_copy", [False, True])
def test_another_services_pages_do_not_change(cast, fleet, has_a_copy):
    fleet.put_library(words(word="old"))
    if has_a_copy:
        fleet.put(saying("mine"), slug="globex")
    paths = ["/functions/", "/functions/?q=zebra", "/functions/-/deleted/", "/agents/desk/", "/variables/"]
    paths += ["/agents/desk/variables/", "/settings/audit/"]
    for name in ("greet", "zebra", "lib.words"):
        pages = ["", "history/", "history/?new=2", "history/?new=3", "history/3/", "compare/", "download/"]
        paths += [f"/functions/{name}/{page}" for page in pages]

    def pages():
        return {path: text_of(cast.stranger.get(f"/s/globex{path}")) for path in paths}

    before = pages()
    assert "old" in before["/functions/lib.words/"] and "desk" in before["/settings/audit/"]
    described = json.dumps({**json.loads(TRIED.definition), "description": "A zebra."})
    fleet.put(
        make_pair(body="air.reply_to_llm(air.get_config('zebra'))"), trial=["acme"], definition=described
    )
    fleet.put_library(words(word="zebra"), trial=["acme"], note="zebra")
    fleet.put(importing("word", "zebra"), trial=["acme"])
    assert pages() == before
    assert "A zebra." in cast.viewer.page("/functions/?q=zebra")
    for path in ("/functions/zebra", "/libraries/words", "/functions/greet"):
        fleet.end("withdraw", path)
    assert pages() == before


def test_a_guessed_revision_is_neither_a_base_nor_a_merge(cast, fleet):
    fleet.put(TRIED, trial=["acme"])
    trial = find_function(None, "greet").trial
    tab = Tab(cast.stranger, GREET).type("mine")
    assert "Save mine over it" in tab.save(base_revision=trial.number)
    assert "zebra" not in tab.dialog
    assert tab.save(merged=trial.pk) == "Saved as your own copy."
    assert find_function(cast.stranger.actor.scope, "greet").based_on.number == 1


def test_a_clone_starts_from_what_its_service_runs(cast, fleet):
    fleet.put(TRIED, trial=["acme"])
    for person, word in ((cast.editor, "zebra"), (cast.stranger, "old")):
        person.send(f"{GREET}clone/", name="twin")
        assert find_function(person.actor.scope, "twin").pair.code == saying(word).code


def test_history_marks_what_was_tried(cast, fleet):
    fleet.put(TRIED, trial=["acme"])
    fleet.put(saying("second"), trial=["acme"])
    fleet.end("release")
    fleet.put(saying("third"), trial=["acme"])
    history = f"{GREET}history/"
    assert marks(cast.owner.get(f"/platform{history}")) == {
        4: ["On trial"],
        3: ["Live", "Tried first"],
        2: ["Withdrawn"],
        1: [],
    }
    assert marks(cast.viewer.get(f"/s/acme{history}")) == {4: ["On trial"], 3: [], 2: ["Withdrawn"], 1: []}
    assert marks(cast.stranger.get(f"/s/globex{history}")) == {3: ["Live"], 1: []}
    assert "zebra" not in cast.owner.get(f"/platform{history}?new=3").text
    fleet.end("withdraw")
    assert marks(cast.viewer.get(f"/s/acme{history}"))[3] == ["Live"]


class TestACopyMadeDuringATrial:
    @pytest.fixture(autouse=True)
    def copied(self, cast, fleet):
        fleet.put(make_pair(body='air.reply_to_llm("zebra")\nfirst = 1\nsecond = 2'), trial=["acme"])
        fleet.put(saying("mine"), slug="globex")
        assert Tab(cast.editor, GREET).type("mine").save() == "Saved as your own copy."

    @staticmethod
    def behind():
        return [
            each.copy.service.slug for each in overrides_of([find_function(None, "greet")]) if each.behind
        ]

    def test_is_up_to_date_and_stays_so_when_that_is_released(self, fleet):
        assert self.behind() == []
        fleet.end("release")
        assert self.behind() == ["globex"]

    def test_is_offered_the_trial_that_replaces_it(self, cast, fleet):
        fleet.put(make_pair(body='air.reply_to_llm("okapi")\nfirst = 1\nsecond = 2'), trial=["acme"])
        assert self.behind() == ["acme"]
        cast.editor.send(f"{GREET}merge/")
        merged = Tab(cast.editor, GREET).text
        assert "okapi" in merged and "# mine" in merged

    def test_loses_its_changes_in_a_merge_after_a_save_for_all(self, cast, fleet):
        fleet.put(make_pair(body='air.reply_to_llm("old")\nfirst = 1\nsecond = 2'))
        assert fleet.replies()[0] == "zebra"
        cast.editor.send(f"{GREET}merge/")
        Tab(cast.editor, GREET).save()
        assert (fleet.replies()[0], self.behind()) == ("old", ["globex"])

    def test_is_based_on_the_released_revision_in_a_copy_of_its_service(self, fleet):
        service = copy_service(fleet.platform, original="acme", name="Hooli")
        assert find_function(service, "greet").based_on.number == 1

    def test_keeps_running_when_that_is_withdrawn_and_says_so(self, cast, fleet):
        fleet.end("withdraw")
        assert (fleet.replies()[0], self.behind()) == ("zebra", ["acme"])
        assert "a trial that has been withdrawn" in cast.editor.page(f"{GREET}compare/")


def test_a_tab_that_missed_a_step_must_look_first(cast, fleet):
    before_it = Tab(cast.owner, GREET, home="/platform")
    outside = Tab(cast.stranger, GREET).type("mine")
    fleet.put(TRIED, trial=["acme"])
    assert "has changed since you opened it" in before_it.save()
    during = [Tab(cast.owner, GREET, home="/platform"), Tab(cast.editor, GREET)]
    assert [tab.text for tab in during] == [TRIED.code, TRIED.code]
    assert outside.save() == "Saved as your own copy."
    fleet.end("withdraw")
    for tab in during:
        assert "has changed since you opened it" in tab.type("more").save()
        assert "# more" in tab.reload().text


def test_only_a_save_in_the_editor_can_end_a_trial(cast, fleet):
    def upload(pair):
        files = [SimpleUploadedFile(name, text.encode()) for name, text in pair.files.items()]
        return cast.owner.post("/platform/functions/-/upload/", {"uploads": files})

    fleet.put(saying("released"))
    fleet.put(TRIED, trial=["acme"])
    assert "is on trial" in upload(saying("uploaded")).text
    assert [upload(pair).status_code for pair in (TRIED, saying("released"))] == [302, 302]
    assert (
        "is on trial"
        in cast.owner.post(f"{ON_THE_PLATFORM}history/1/", {"base_revision": 3}, follow=True).text
    )
    assert "is on trial" in cast.owner.post(f"{ON_THE_PLATFORM}rename/", {"name": "hail"}, follow=True).text
    tools = json.dumps([{"type": "function", "function": json.loads(TRIED.definition)}])
    assert "On trial" in cast.owner.post("/platform/functions/-/convert/", {"text": tools}).text
    assert "Its trial is withdrawn" in cast.owner.get(f"{ON_THE_PLATFORM}delete/").text
    with pytest.raises(Conflict):
        save_functions(fleet.platform, saves=[Save(saying("uploaded"))])
    with pytest.raises(Conflict):
        restore_function(fleet.platform, name="greet", number=2)
    assert fleet.replies() == ["zebra", "released", "released"]


def test_a_withdrawn_revision_is_restored_over_the_one_that_is_live(cast, fleet):
    fleet.put(TRIED, trial=["acme"])
    fleet.end("withdraw")
    page = cast.owner.get(f"{ON_THE_PLATFORM}history/2/").text
    fields = dict(re.findall(r'name="(base_\w+)" value="(\d+)"', page))
    assert cast.owner.post(f"{ON_THE_PLATFORM}history/2/", fields).status_code == 302
    assert fleet.replies() == ["zebra", "zebra", "zebra"]


def test_a_run_has_changed_since_only_if_its_own_service_runs_another_text(cast, fleet):
    def changes_since(person):
        run = Run.objects.filter(service=person.actor.scope).latest("pk")
        return person.page(f"/runs/{run.run_id}/").count("Changed since")

    fleet.put_library(words(word="old"))
    fleet.put(importing("word"))
    fleet.replies()
    fleet.put_library(words(word="new", extra="extra"), trial=["acme"])
    fleet.put(importing("extra"), trial=["acme"])
    assert (changes_since(cast.viewer), changes_since(cast.stranger)) == (2, 0)
    fleet.replies()
    assert changes_since(cast.viewer) == 0
    fleet.end("withdraw")
    fleet.end("withdraw", "/libraries/words")
    assert (changes_since(cast.viewer), changes_since(cast.stranger)) == (2, 0)


@pytest.mark.parametrize(
    ("pair", "reader"),
    [
        (reading("motto"), "greet"),
        (make_pair("fresh", "air.reply_to_llm(air.get_config('motto'))"), "fresh"),
        (reading_library("motto"), importer().name),
    ],
)
def test_a_platform_value_that_only_a_trial_reads_is_in_use(cast, fleet, pair, reader):
    def row():
        return VariablesPage(cast.owner, "/platform/variables/").says("motto")

    save_functions(fleet.platform, saves=[Save(library()), Save(importer())])
    set_value(fleet.platform, "motto")
    assert "Unused" in row()
    save_function(fleet.platform, pair=pair, trial=["acme", "globex"])
    assert f"Read by {reader}" in row() and "Unused" not in row()
    withdraw_trial(fleet.platform, name=pair.name)
    assert "Unused" in row()


def test_a_platform_secret_is_offered_the_hosts_of_the_trial_too(cast, fleet):
    def sending_to(host):
        headers = "{'Authorization': air.get_config('crm_key')}"
        return make_pair(body=f"await air.http_get('https://{host}/', headers={headers})")

    fleet.put(sending_to("old.example.com"))
    fleet.put(sending_to("new.example.com"), trial=["acme"])
    page = VariablesPage(cast.owner, "/platform/variables/")
    form = cast.owner.get(page.link("crm_key", "Lock it")).text
    assert "old.example.com" in form and "new.example.com" in form
