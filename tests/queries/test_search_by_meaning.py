"""Search by meaning, with the real default model: the switch, embedding, ranking and the download."""

import json
import subprocess
import sys
import time
from functools import cache
from hashlib import sha1
from textwrap import dedent

import pytest
from django.core.management import CommandError, call_command

from console.housekeeping import EMBEDDING, run_if_due
from functions_app import embedding
from functions_app.actions import embedding as background
from functions_app.actions.actors import OPERATOR
from functions_app.actions.knowledge import add_document, delete_document, edit_document
from functions_app.actions.search_by_meaning import turn_off, turn_on
from functions_app.actions.services import delete_service
from functions_app.models import AuditEntry, Document, Lease, PassageVector, SearchByMeaning
from functions_app.queries.search import search
from functions_app.queries.search.meaning_state import status
from tests.support.embedding_model import FOLDER
from tests.support.live import require
from tests.support.servers import Reply

PAGE = "/platform/search/"
SHOP = {
    "refunds": "# Refunds\nReturn an item within 30 days and we repay the full price.",
    "hours": "# Opening hours\nMonday to Friday, 9 to 5.",
    "orders": "# What is the status of my order?\nEach order has a page that shows its status.",
    "recall": "Kettles of batch ZX-4471 overheat, so unplug them.",
    "pets": "Dogs and cats are welcome in the shop.",
    "german": "# Gibt es einen Studentenrabatt?\nJa.",
    "dutch": "# Is er studentenkorting?\nJa.",
    "korean refunds": "환불 신청은 구매 후 30일 이내에 가능합니다.",
    "korean hours": "영업 시간은 오전 9시부터 오후 5시까지입니다.",
}
load_once = cache(lambda name: embedding.load_model(name, FOLDER.parent))


@pytest.fixture
def model(settings, monkeypatch):
    """The default model as a folder. Loading takes a second, so tests share what was loaded from a path."""
    require(embedding.is_installed() and FOLDER.is_dir(), "the embedding model that `make test` downloads")
    settings.EMBEDDING_MODEL = str(FOLDER)
    monkeypatch.setattr(background, "load_model", lambda name, downloads: load_once(name))
    yield
    background._unload()


def add(person, texts):
    return [add_document(person.actor, title=title, text=text) for title, text in texts.items()]


def found(person, query):
    return [result["title"] for result in search(person.actor.service.pk, query)]


def take_turn():
    """One piece of the server's background work, without its rest."""
    Lease.objects.all().delete()
    return run_if_due(EMBEDDING)


def catch_up():
    while take_turn():
        pass


def variant_of_the_model(folder, pooling):
    """The same network as a bare folder, which declares a pooling."""
    (folder / "1_Pooling").mkdir(parents=True)
    (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    (folder / "model.onnx").symlink_to(FOLDER / "onnx/model_quantized.onnx")
    (folder / "tokenizer.json").symlink_to(FOLDER / "tokenizer.json")
    return str(folder)


def test_questions_find_their_answer_and_unrelated_ones_nothing(cast, model):
    add(cast.editor, SHOP)
    add(cast.stranger, {"theirs": "# Can I get my money back?\nNever."})
    assert found(cast.editor, "money back") == []
    turn_on(OPERATOR)
    catch_up()
    answers = {
        "money back": "refunds",
        "When do you close?": "hours",
        "May I bring my puppy?": "pets",
        "What is the status of my order ZX-4471?": "recall",
        "환불 방법": "korean refunds",
        "Gibt es einen Studentenrabatt?": "german",
    }
    assert {question: found(cast.editor, question)[0] for question in answers} == answers
    for unrelated in (
        "Who won the World Cup?",
        "photosynthesis",
        "축구 경기 결과",
        "Gibt es eine Garantie?",
        "Is er garantie?",
        "😀",
        "\0\ud800",
        "",
    ):
        assert found(cast.editor, unrelated) == []
    turn_off(OPERATOR)
    assert found(cast.editor, "money back") == []


@pytest.mark.parametrize("most_bytes", [1000, 2**20])
def test_searches_follow_changes_whether_or_not_vectors_fit_in_memory(cast, model, monkeypatch, most_bytes):
    turn_on(OPERATOR)
    take_turn()
    from functions_app.queries.search import vectors

    monkeypatch.setattr(vectors, "MOST_BYTES", most_bytes)
    monkeypatch.setattr(vectors, "BLOCK_ROWS", 1)
    _, refunds = add(cast.editor, {"pets": SHOP["pets"], "refunds": SHOP["refunds"]})
    catch_up()
    assert found(cast.editor, "money back") == ["refunds"]

    add(cast.editor, {"guarantee": "# Money back\nIf you are not happy."})
    assert found(cast.editor, "money back") == ["guarantee", "refunds"]
    catch_up()
    assert set(found(cast.editor, "reimbursement")) == {"guarantee", "refunds"}

    edit_document(cast.editor.actor, id=refunds.pk, title="hours", text=SHOP["hours"])
    assert found(cast.editor, "money back") == ["guarantee"]
    catch_up()
    assert found(cast.editor, "When do you close?") == ["hours"]
    delete_document(cast.editor.actor, id=refunds.pk)
    assert found(cast.editor, "When do you close?") == []
    assert PassageVector.objects.count() == 2
    Document.objects.filter(title="guarantee").update(characters=0)
    assert found(cast.editor, "money back") == []
    assert 0 < sum(map(vectors._size, vectors._kept.values())) <= most_bytes


def test_services_take_turns_and_see_their_progress(cast, model, monkeypatch):
    monkeypatch.setattr(background, "TURN_PASSAGES", 1)
    add(cast.editor, {"shop": "# A\none\n# B\ntwo\n# C\nthree"})
    add(cast.stranger, {"pets": SHOP["pets"]})
    assert "by meaning" not in cast.viewer.page("/knowledge/")
    for _ in range(2):
        cast.owner.post(PAGE, {"turn": "on"})
    assert "Getting the model" in cast.viewer.page("/knowledge/")
    for _ in range(3):
        take_turn()
    assert "1 of 3 passages" in cast.viewer.page("/knowledge/")
    assert "by meaning" not in cast.stranger.page("/knowledge/")
    assert "2 of 4 passages" in cast.owner.get(PAGE).text
    catch_up()
    assert "Every passage is embedded" in cast.owner.get(PAGE).text
    cast.owner.post(PAGE, {"turn": "off"})
    entries = AuditEntry.objects.filter(action__startswith="search_by_meaning").order_by("pk")
    assert [entry.action for entry in entries] == ["search_by_meaning.on", "search_by_meaning.off"]
    delete_service(OPERATOR, slug=cast.editor.actor.service.slug)
    assert PassageVector.objects.count() == 1


def test_a_passage_that_is_deleted_while_it_is_embedded_leaves_no_vector(cast, model, monkeypatch):
    pets, _ = add(cast.editor, {"pets": SHOP["pets"], "hours": SHOP["hours"]})
    store = background._store

    def delete_and_store(*arguments):
        if Document.objects.filter(pk=pets.pk).exists():
            delete_document(cast.editor.actor, id=pets.pk)
        store(*arguments)

    monkeypatch.setattr(background, "_store", delete_and_store)
    turn_on(OPERATOR)
    catch_up()
    assert [vector.passage.document.title for vector in PassageVector.objects.all()] == ["hours"]


def test_a_failure_is_shown_and_another_model_embeds_all_again(cast, served, model, settings, tmp_path):
    add(cast.editor, {"refunds": SHOP["refunds"]})
    assert served.platform("PUT", "/search-by-meaning", json={"enabled": True}).json()["state"] == "loading"
    catch_up()
    before = PassageVector.objects.get()

    # As after a restart with another setting.
    background._unload()
    settings.EMBEDDING_MODEL = str(tmp_path)
    catch_up()
    assert "has no model.onnx" in served.platform("GET", "/search-by-meaning").json()["error"]
    assert "has no model.onnx" in cast.owner.get(PAGE).text
    knowledge = cast.admin.page("/knowledge/")
    assert "words alone" in knowledge and str(tmp_path) not in knowledge
    assert found(cast.editor, "refund") == ["refunds"]

    variant_of_the_model(tmp_path, {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False})
    cast.owner.post(PAGE, {"turn": "on"})
    catch_up()
    assert served.platform("GET", "/search-by-meaning").json()["state"] == "ready"
    assert bytes(PassageVector.objects.get().numbers) != bytes(before.numbers)


def test_a_restart_shows_as_loading_until_some_process_has_the_model(cast, model, monkeypatch):
    turn_on(OPERATOR)
    catch_up()
    states = []

    def load(name, downloads):
        states.append(status().state)
        return load_once(name)

    monkeypatch.setattr(background, "load_model", load)
    background._unload()
    catch_up()
    assert [*states, status().state] == ["loading", "ready"]
    # As another process leaves it, if it is stopped while it loads.
    SearchByMeaning.objects.update(fingerprint="")
    catch_up()
    assert status().state == "ready"


def test_the_command_says_why_a_model_cannot_be_used(db, model, settings, tmp_path, monkeypatch):
    monkeypatch.setattr("console.management.commands.search_by_meaning.require_data", lambda: None)
    damaged = tmp_path / "damaged"
    damaged.mkdir()
    for file in ("model.onnx", "tokenizer.json"):
        (damaged / file).write_text("<html>")
    causes = {
        str(tmp_path / "missing"): "neither a folder nor a name on the hub",
        str(damaged): "cannot be loaded",
        variant_of_the_model(tmp_path / "odd", {"pooling_mode": "weightedmean"}): "pools by weightedmean",
    }
    for settings.EMBEDDING_MODEL, cause in causes.items():
        with pytest.raises(CommandError, match=cause):
            call_command("search_by_meaning", "on")
    assert not SearchByMeaning.objects.exists()


def test_without_the_extra_the_switch_says_how_to_install_it(cast, served, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "[meaning]" in cast.owner.post(PAGE, {"turn": "on"}).text
    refusal = served.platform("PUT", "/search-by-meaning", json={"enabled": True})
    assert (refusal.status_code, "[meaning]" in refusal.text) == (409, True)
    assert not SearchByMeaning.objects.exists()


def test_the_console_starts_without_importing_the_extra():
    code = "import sys, console.asgi, console.urls; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "functions_app.actions.embedding" in imported
    assert not set(imported).intersection(embedding.LIBRARIES)


def test_a_process_that_stops_while_the_model_loads_exits_cleanly(model):
    code = """
        import pathlib, sys, threading, time
        from functions_app.embedding import load_model
        thread = threading.Thread(target=load_model, args=(sys.argv[1], pathlib.Path()), daemon=True)
        thread.start()
        while thread.is_alive():
            if "Session.run" in [f.f_code.co_qualname for f in sys._current_frames().values()]:
                break
            time.sleep(0.01)
    """
    ended = subprocess.run([sys.executable, "-c", dedent(code), FOLDER], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")


def offer_on(hub, name):
    """Serves the model as the hub does, with what its client's `model_info` and `hf_hub_download` read."""
    commit = "a" * 40
    files = {file: (FOLDER / file).read_bytes() for file in ("onnx/model_quantized.onnx", "tokenizer.json")}
    files |= {"onnx/model.onnx": b"larger", "modeling.py": b"print()"}
    siblings = [{"rfilename": file} for file in files]
    hub.route(f"/api/models/{name}", {"id": name, "sha": commit, "siblings": siblings})
    for file, content in files.items():
        headers = {"X-Repo-Commit": commit, "ETag": f'"{sha1(content).hexdigest()}"'}
        hub.route(f"/{name}/resolve/{commit}/{file}", content, headers=headers)


def test_the_command_downloads_the_model_once_and_a_running_server_follows(model, web_server, start_console):
    hub = web_server()
    hub.route("*", Reply("Repository not found", 401, {"X-Error-Code": "RepoNotFound"}))
    console = start_console(HF_ENDPOINT=hub.url, HF_HUB_OFFLINE="0", HF_HUB_DISABLE_IMPLICIT_TOKEN="1")
    refused = console.run("manage", "search_by_meaning", "on")
    assert (refused.returncode, "could not be downloaded: 401" in refused.stderr) == (1, True)

    offer_on(hub, embedding.DEFAULT_MODEL)
    assert console.run("manage", "search_by_meaning", "on").returncode == 0
    deadline = time.monotonic() + 120
    while "Passages embedded: 0 of 0" not in console.run("manage", "search_by_meaning").stdout:
        assert time.monotonic() < deadline, console.log
    asked = [request.path.rpartition("/")[2] for request in hub.requests if request.method == "GET"]
    assert asked == ["all-MiniLM-L6-v2", "all-MiniLM-L6-v2", "model_quantized.onnx", "tokenizer.json"]
