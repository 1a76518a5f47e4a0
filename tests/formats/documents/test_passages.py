"""What front matter is, and where long text is cut."""

import pytest

from functions_app.formats.documents.front_matter import split_front_matter
from functions_app.formats.documents.passages import Section, split_passages


@pytest.mark.parametrize(
    ("matter", "title"),
    [
        ("---\ntitle: Returns\ntags:\n- a\n---", "Returns"),
        ('\n--- \n# A comment\n"Title": "Say \\"hi\\""\n...', 'Say "hi"'),
        ("---\ntitle: >\n  Two\n  lines\n---", "Two lines"),
        ("---\ntitle: 2026.10 # of the year\n---", "2026.10"),
        ("---\n\ntitle: Returns: a guide\n\n---", "Returns: a guide"),
        ("---\ntitle: 'Returns\ntags [a\n---", "Returns"),
        ("---\nlayout: page\nseo:\n  title: Not this\n---", ""),
        ("---\n---", ""),
        ('+++\ntitle = "Returns"\n[extra]\ntitle = "Not this"\n+++', "Returns"),
        ("+++\ntitle = Returns\n+++", "Returns"),
    ],
)
def test_front_matter_gives_the_title_and_is_no_passage(matter, title):
    text = f"{matter}\n# A\none"
    assert (split_front_matter(text).title, split_passages(text)) == (title, [Section(("A",), "one")])


@pytest.mark.parametrize(
    "text",
    [
        "---\nWe open at nine.\n---\nMore.",
        "---\n# Hours\nMonday: 9 to 5\n---\nMore.",
        "---\n\nnote: closed in May\n\n---\nMore.",
        "---\nhttps://shop.test/\n---\nMore.",
        "---\ntitle: Never closed\n\nWe open at nine.\n\n---\nMore.",
        "Text.\n---\ntitle: Late\n---\n",
    ],
)
def test_text_between_rules_is_text(text):
    assert split_front_matter(text) == ("", text)


def test_a_rule_alone_is_no_passage():
    assert split_passages("---\n\n# A\none\n# B\n***") == [Section(("A",), "one"), Section((), "B")]


@pytest.mark.parametrize(
    "unit",
    [
        "Ask Dr. Lee or J. Ray (e.g. At the desk) about “this.” ",
        "This sentence was wrapped\nby hand on a\nMonday, as some are.\n",
        "東京の店は九時に開きます。",
        "| A row. It has cells | of its own |\n",
        "1. An item. It has two sentences\n",
    ],
)
def test_long_text_is_cut_between_sentences_items_and_rows(unit):
    passages = [section.text for section in split_passages(unit * 300)]
    assert len(passages) > 1
    assert {passage.replace(unit.strip(), "").strip() for passage in passages} == {""}
