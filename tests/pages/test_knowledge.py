"""Editing and replacing documents, and what is left when that fails."""

import html
import re
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError
from django.utils import timezone

from console.pages.knowledge import documents
from functions_app.actions import passages
from functions_app.actions.errors import Conflict
from functions_app.actions.knowledge import add_document, delete_document, edit_document, get_document
from functions_app.models import AuditEntry, Document, Passage
from functions_app.queries.documents import NUMBER
from functions_app.queries.search import search

OLD = "# Refunds\nIn five days.\n# Post\nIt takes two days."
NEW = "# Refunds\nIn nine days.\n# Post\nIt takes ten days.\n# Gifts\nWrapped in three days."


@pytest.fixture
def policy(cast):
    return add_document(cast.editor.actor, title="Policy", text=OLD, url="https://shop.test/policy")


def found(cast, query="days"):
    return sorted(result["text"] for result in search(cast.editor.actor.service.pk, query, 50))


def passages_of(text):
    return sorted(part.strip() for part in text.split("# ")[1:])


def after_each_batch(monkeypatch, then):
    """Calls `then` between the transactions in which passages are written and deleted, one in each."""
    monkeypatch.setattr(passages, "BATCH", 1)
    # Not the module `time` itself, in which other threads sleep too.
    clock = SimpleNamespace(monotonic=time.monotonic, sleep=lambda seconds: then())
    monkeypatch.setattr(passages, "time", clock)


def suggested(page):
    """The answers that a page's radio buttons start with."""
    return dict(re.findall(r'name="(namesake-[\w-]+)" value="([\w.]+)" checked', page))


def upload(cast, files, path="/knowledge/upload/", **fields):
    uploads = [SimpleUploadedFile(name, text.encode()) for name, text in files]
    return cast.editor.send(path, fields, uploads=uploads).text


def stored():
    return list(Document.objects.order_by(NUMBER).values_list("title", "text"))


def test_searches_find_the_old_text_whole_and_then_the_new(cast, policy, monkeypatch):
    seen = []
    after_each_batch(monkeypatch, lambda: seen.append((found(cast), cast.viewer.page("/knowledge/"))))
    edit_document(cast.editor.actor, id=policy.pk, text=NEW)
    assert [texts for texts, _ in seen] == [passages_of(OLD)] * 3 + [passages_of(NEW)] * 3
    assert {page.count(">Policy<") for _, page in seen} == {1}
    assert (stored(), Passage.objects.count()) == ([("Policy", NEW)], 3)


@pytest.mark.parametrize("meanwhile", ["edit", "delete", "sweep"])
def test_an_edit_that_is_overtaken_is_refused_and_leaves_nothing(cast, policy, monkeypatch, meanwhile):
    def overtake():
        monkeypatch.undo()
        if meanwhile == "edit":
            edit_document(cast.admin.actor, id=policy.pk, title="Rules")
        elif meanwhile == "delete":
            delete_document(cast.admin.actor, id=policy.pk)
        else:
            Document.objects.update(added_at=timezone.now() - timedelta(days=1))
            passages.clear_unfinished()

    after_each_batch(monkeypatch, overtake)
    with pytest.raises(Conflict):
        edit_document(cast.editor.actor, id=policy.pk, text=NEW)
    left = {"edit": [("Rules", OLD)], "delete": [], "sweep": [("Policy", OLD)]}[meanwhile]
    assert (stored(), Passage.objects.count()) == (left, 2 * len(left))


def test_housekeeping_clears_what_a_failed_server_left(cast, policy, monkeypatch):
    def fail(*arguments):
        raise OperationalError

    after_each_batch(monkeypatch, fail)
    monkeypatch.setattr(passages, "discard", fail)
    with pytest.raises(OperationalError):
        edit_document(cast.editor.actor, id=policy.pk, text=NEW)
    monkeypatch.undo()
    assert not passages.clear_unfinished()
    assert (found(cast), Passage.objects.count()) == (passages_of(OLD), 3)
    Document.objects.update(added_at=timezone.now() - timedelta(days=1))
    while passages.clear_unfinished():
        pass
    assert (stored(), Passage.objects.count()) == ([("Policy", OLD)], 2)


def test_the_second_of_two_editors_sees_the_first_ones_change_and_keeps_their_text(cast, policy):
    path = f"/knowledge/{policy.pk}/edit/"
    add_document(cast.editor.actor, title="Policy", text="A namesake.")
    form = {"title": "Policy", "url": "", "base_revision": 1}
    assert cast.admin.send(path, form, text="Theirs.").status_code == 302
    page = cast.editor.send(path, form, text="Mine.").text
    assert "<del>Theirs.</del>" in page and "Mine.</textarea>" in page and 'name="over" value="2"' in page
    cast.admin.send(path, form, text="Theirs again.", base_revision=2)
    assert "<del>Theirs again.</del>" in cast.editor.send(path, form, text="Mine.", over=2).text
    assert cast.editor.send(path, form, text="Mine.", over=3).status_code == 302
    assert stored()[0] == ("Policy", "Mine.")
    entries = AuditEntry.objects.filter(action="document.edit")
    assert [entry.subject_id for entry in entries] == [policy.pk] * 3
    edit_document(cast.admin.actor, id=policy.pk, title="Rules")
    # Each of its entries is found by the new title, and leads to it.
    assert cast.admin.page("/settings/audit/?subject=rules").count(f'/knowledge/{policy.pk}/"') == 5

    delete_document(cast.admin.actor, id=policy.pk)
    page = cast.editor.send(path, form, text="Late.").text
    assert "Late.</textarea>" in page and 'action="/s/acme/knowledge/paste/"' in page


def test_a_long_document_is_renamed_downloaded_and_replaced(cast, policy, set_limits):
    set_limits(request_bytes=60)
    path = f"/knowledge/{policy.pk}"
    page = cast.editor.page(f"{path}/edit/")
    assert "<textarea" not in page and "Replace with a file" in page
    cast.editor.send(f"{path}/edit/", title="Rules", base_revision=1)
    assert (cast.viewer.page(f"{path}/download/"), found(cast, "rules")) == (OLD, passages_of(OLD))
    assert "has edited it meanwhile" in upload(cast, [("a.md", NEW)], f"{path}/replace/", seen=1)
    upload(cast, [("a.md", NEW)], f"{path}/replace/", seen=2)
    assert stored() == [("Rules", NEW)]


def test_an_upload_asks_about_each_namesake(cast, policy):
    upload(cast, [("hours.html", "<title>Open</title>At nine."), ("prices.txt", "Low.")])
    before = stored()
    files = [("POLICY.md", NEW), ("hours.html", "At ten."), ("prices.txt", "High."), ("new.txt", "New.")]
    answers = suggested(upload(cast, files))
    assert (len(answers), stored()) == (3, before)

    answers[list(answers)[2]] = "keep"
    edit_document(cast.admin.actor, id=policy.pk, text="Edited meanwhile.")
    page = upload(cast, files, **answers)
    assert "has changed meanwhile" in page and stored()[1:] == before[1:]
    upload(cast, files, **suggested(page))
    kept_both = [("prices", "Low."), ("prices", "High.")]
    assert stored() == [("Policy", NEW), ("Open", "At ten."), *kept_both, ("new", "New.")]
    assert get_document(cast.viewer.actor, policy.pk).url == policy.url


def test_files_of_one_name_are_told_apart_by_their_titles(cast):
    def page(title, text="Text."):
        return "index.md", f"---\ntitle: {title}\n---\n{text}"

    upload(cast, [page(f"Page {number}") for number in range(7)])
    asked = upload(cast, [page("Other"), page("Page 0")])
    assert list(suggested(asked).values()) == ["keep", f"{Document.objects.get(title='Page 0').pk}.1"]
    assert "Other (index.md)" in asked
    files = [page("Empty", "")]
    refusal = upload(cast, files, **suggested(upload(cast, files)))
    assert "index.md has no text after its front matter" in refusal


def test_two_files_cannot_replace_one_document(cast, policy):
    files = [("policy.md", "One."), ("policy.txt", "Two.")]
    answers = suggested(upload(cast, files))
    assert list(answers.values()) == [f"{policy.pk}.1", "keep"]
    assert "Only one file" in upload(cast, files, **dict.fromkeys(answers, f"{policy.pk}.1"))
    assert stored() == [("Policy", OLD)]


def test_pasting_asks_about_a_title_that_is_taken(cast, policy):
    text = "---\ntitle: policy\n---\n" + NEW
    answers = suggested(cast.editor.send("/knowledge/paste/", text=text).text)
    assert stored() == [("Policy", OLD)]
    cast.editor.send("/knowledge/paste/", answers, text=text)
    assert (stored(), found(cast, "days policy")) == ([("policy", text)], passages_of(NEW))


def test_a_result_leads_to_its_passage(cast, policy, monkeypatch):
    monkeypatch.setattr(documents, "PAGE_SIZE", 1)
    edit_document(cast.editor.actor, id=policy.pk, title="Rules")
    link = re.search(r'href="/s/acme([^"]+)#(passage-\d+)"', cast.viewer.page("/knowledge/?q=post"))
    page = cast.viewer.page(html.unescape(link[1]))
    assert f'id="{link[2]}"' in page and "two days" in page and "five days" not in page
    for passage in ("x", "9" * 30):
        assert "Passages" in cast.viewer.page(f"/knowledge/{policy.pk}/?passage={passage}")


def test_a_program_reads_and_edits_a_document(served):
    text = "---\ntitle: Policy\n---\n" + OLD
    assert served.api("POST", "/knowledge", json={"text": OLD}).status_code == 422
    added = served.api("POST", "/knowledge", json={"text": text, "url": "https://shop.test/"}).json()
    path = f"/knowledge/{added['id']}"
    assert served.api("GET", path).json() == {**added, "title": "Policy", "text": text}

    def put(**body):
        answer = served.api("PUT", path, json=body).json()
        return answer["title"], answer["url"], answer["revision"]

    assert put(text=text, base_revision=1) == ("Policy", "https://shop.test/", 1)
    assert put(text=text.replace("Policy", "Rules"), url=None) == ("Rules", None, 2)
    assert put(title="Ours") == ("Ours", None, 3)
    assert put(text=text.replace("Policy", "Rules") + "!") == ("Ours", None, 4)
    later = served.api("POST", "/knowledge", json={"title": "Later", "text": OLD}).json()
    assert put(text=NEW) == ("Ours", None, 5)
    first_page = served.api("GET", "/knowledge?limit=1").json()
    [last] = served.api("GET", first_page["next"]).json()["items"]
    assert (first_page["items"], last["id"], last["added_at"]) == ([later], added["id"], added["added_at"])
    for body, status in [({"base_revision": 3}, 409), ({"text": " "}, 422), ({"url": "ftp://a"}, 422)]:
        assert served.api("PUT", path, json=body).status_code == status
    for id in (later["id"] + 1000, "9" * 30):
        assert served.api("PUT", f"/knowledge/{id}", json={"text": NEW}).status_code == 404
