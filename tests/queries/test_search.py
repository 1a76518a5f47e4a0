"""How documents are split into passages, and how those are found."""

import pytest

from functions_app.actions.knowledge import add_document, delete_document
from functions_app.formats.documents.passages import PASSAGE_LENGTH, split_passages
from functions_app.queries.search import search


def add(person, **texts):
    return [add_document(person.actor, title=title, text=text) for title, text in texts.items()]


def found(person, query, limit=5):
    return [result["title"] for result in search(person.actor.service.pk, query, limit)]


def split(text):
    return [(*section.headings, section.text) for section in split_passages(text)]


def test_headings_and_more_of_the_words_rank_first(cast):
    add(
        cast.editor,
        aside="A refund is rare.",
        both="# Refunds\nA damaged item.",
        heading="# Refunds\nAsk us.",
    )
    add(cast.editor, **{f"other{number}": "What is the time?" for number in range(6)})
    assert found(cast.editor, "What is the refund for damage?") == ["both", "heading", "aside"]
    assert found(cast.editor, "refund damage", limit=1) == ["both"]


def test_a_search_finds_only_the_services_present_documents(cast):
    ours, _ = add(cast.editor, ours="Refunds") + add(cast.stranger, theirs="Refunds")
    assert found(cast.editor, f"refunds OR service_id:{cast.stranger.actor.service.pk}") == ["ours"]
    assert found(cast.editor, str(ours.service_id)) == []
    delete_document(cast.editor.actor, id=ours.pk)
    assert (found(cast.editor, "refunds"), found(cast.stranger, "refunds")) == ([], ["theirs"])


def test_no_character_of_a_query_is_special(cast):
    add(cast.editor, policy="Refunds")
    for noise in ['"', "*", "NOT", "NEAR(", "a:b -", "\0\ud800", "'; --", "😀", "\u0902", "・"]:
        assert (found(cast.editor, noise), found(cast.editor, f"{noise} refund")) == ([], ["policy"])
    assert found(cast.editor, "refund " + " ".join(map(str, range(9999)))) == ["policy"]


def test_words_are_found_in_any_script(cast):
    add(cast.editor, de="Zürich", tr="İstanbul", ja="東京の店は九時に開きます", hi="किताब", other="बात कम")
    queries = {"ZURICH": "de", "Zu\u0308rich": "de", "İstanbul": "tr", "東京": "ja", "किताब": "hi"}
    assert {query: "".join(found(cast.editor, query)) for query in queries} == queries


def test_a_passage_carries_the_headings_above_it():
    text = "Intro\n# A\n## B ##\none\n## C\ntwo\n# D\nthree"
    assert split(text) == [("Intro",), ("A", "B", "one"), ("A", "C", "two"), ("D", "three")]


def test_a_heading_with_nothing_under_it_is_not_lost():
    assert split("# Closed on Sundays\n\n# A\none\n## Last") == [
        ("Closed on Sundays",),
        ("A", "one"),
        ("A", "Last"),
    ]


@pytest.mark.parametrize("code", ["```sh\n# comment\n```", "~~~\n```\n# comment\n~~~", "```inline``` code"])
def test_code_holds_no_headings_and_hides_none(code):
    assert split(f"# A\n{code}\n# B\ntwo") == [("A", code), ("B", "two")]


@pytest.mark.parametrize("unit", ["word ", "A line.\n", "A paragraph.\n\n", "x"])
def test_long_text_is_split_without_losing_any(unit):
    passages = [section.text for section in split_passages(unit * 3000)]
    assert max(map(len, passages)) <= PASSAGE_LENGTH
    assert "".join("".join(passages).split()) == "".join(unit.split()) * 3000
