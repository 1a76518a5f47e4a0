"""How documents are split into passages, and how those are found."""

from importlib import import_module

import pytest

from functions_app.actions.knowledge import add_document, delete_document
from functions_app.formats.documents.passages import PASSAGE_LENGTH, split_passages
from functions_app.models import Document
from functions_app.queries.search import by_words, search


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


def test_fillers_neither_find_nor_outweigh_the_subject(cast):
    add(
        cast.editor,
        student="# Is there a student discount?\nYes, there is. We offer one.",
        german="# Gibt es die Räder auch in Blau?\nJa, es gibt sie.",
        french="# Est-ce que vous avez un parking ?\nOui.",
        chinese="# 请问你们有学生折扣吗\n有的。",
        japanese="# 学生割引はありますか\nあります。",
        korean="# 학생 할인이 있나요?\n있습니다.",
        thai="# มีส่วนลดนักเรียนไหม\nมีครับ",
        arabic="# هل يوجد خصم للطلاب؟\nنعم",
    )
    questions = [
        "Is there a warranty?",
        "DO YOU OFFER A WARRANTY?",
        "Gibt es die Garantie auch?",
        "Est-ce que vous avez une garantie ?",
        "请问你们有保修吗",
        "保証はありますか",
        "보증이 있나요?",
        "มีประกันไหม",
        "هل يوجد ضمان؟",
    ]
    assert [question for question in [*questions, "Is there a"] if found(cast.editor, question)] == []
    add(cast.editor, terms="Small print. " * 50 + "Warranty, Garantie, 保修, 保証, 보증, ประกัน, ضمان.")
    assert [question for question in questions if found(cast.editor, question) != ["terms"]] == []


def test_a_filler_can_be_the_subject_elsewhere(cast):
    texts = {
        "car rental": "A car.",
        "Avez-vous du thé ?": "Thé vert.",
        "Do you ship to the US?": "Only in the US.",
        "will": "A last will.",
        "Any offers?": "Our offer.",
        "Who are you?": "# Who are you?\nA shop.",
    }
    add(cast.editor, **{str(number): text for number, text in enumerate(texts.values())})
    add(cast.editor, other="# Contact us\nWho are you to ask?")
    assert [found(cast.editor, query)[:1] for query in texts] == [[str(n)] for n in range(len(texts))]


@pytest.mark.parametrize("shortlist", [2, 200])
def test_a_rare_word_beats_any_number_of_common_ones(cast, monkeypatch, shortlist):
    monkeypatch.setattr(by_words, "SHORTLIST", shortlist)
    common = "Acme bicycle shop order delivery price online store"
    add(cast.editor, **{f"common{n}": f"# {common}\n{common}" for n in range(4)})
    add(cast.editor, **{f"other{n}": "A lamp." for n in range(6)})
    add(cast.editor, rare="Small print. " * 70 + "A warranty.", lamps="# Lamps\nAsk us.")
    assert found(cast.editor, f"{common} warranty", limit=2) == ["rare", "common0"]
    assert found(cast.editor, "lamp", limit=1) == ["lamps"]


def test_scores_rest_on_the_services_finished_documents_alone(cast):
    def scores():
        return [result["score"] for result in search(cast.editor.actor.service.pk, "refund damage")]

    add(cast.editor, one="A refund for damage.", two="# Refunds\nAsk us.", three="Hours.")
    # The same on either database.
    assert scores() == [0.2599, 0.09078]
    add(cast.stranger, **{f"theirs{number}": "Damage" for number in range(5)})
    [unfinished] = add(cast.editor, unfinished="Refund damage")
    Document.objects.filter(pk=unfinished.pk).update(characters=0)
    assert scores() == [0.2599, 0.09078]


def test_a_word_is_found_however_it_is_joined(cast):
    spellings = [
        ["wifi", "Wi-Fi", "wi fi", "WiFi", "Wi\u2011Fi-enabled"],
        ["email", "e-mails", "E mail"],
        ["환불", "환불은", "환불을", "환불됩니다"],
        ["책", "책을", "책은"],
        ["ضمان", "الضمان", "وبالضَّمَان", "للضمان", "ضمانات"],
        ["חניה", "החניה", "ובַחֲנָיָה"],
        ["ዋጋ", "የዋጋ"],
        ["டிக்கெட்", "டிக்கெட்டுக்கு"],
        ["ფასი", "ფასები"],
        ["доставка", "Доставки", "доставкой"],
    ]
    for group in spellings:
        add_document(cast.editor.actor, title=".", text="\n#\t.\n".join(group))
    for group in spellings:
        for query in group:
            results = search(cast.editor.actor.service.pk, query)
            assert {result["text"].removeprefix(".\n") for result in results} == set(group), query


def test_a_short_part_of_a_hyphenated_word_finds_nothing(cast):
    add(cast.editor, other="A Hi-Fi and an e-bike.")
    assert found(cast.editor, "Wi-Fi") == found(cast.editor, "e-mail") == []


def test_one_word_is_found_in_any_script(cast):
    queries = {
        "Zürich": ["ZURICH", "Zu\u0308rich"],
        "İstanbul'da": ["İstanbul", "istanbul"],
        "Łódź™": ["lodz"],
        "東京の店は九時に開きます": ["東京", "店", "東京は"],
        "本日𠮷野家𩸽定食": ["𠮷野家", "𩸽", "食"],
        "ﾎﾃﾙのうどんです": ["ホテル", "うどん"],
        "여름휴가는": ["휴가"],
        "ร้านขายยาและน้ำดื่มคืนเงินได้": ["คืนเงิน", "ยา", "น้ำ"],
        "ຮ້ານເປີດທຸກມື້": ["ເປີດ"],
        "ហាងបើករាល់ថ្ងៃ": ["បើក"],
        "ဆိုင်ကိုနေ့တိုင်းဖွင့်သည်": ["ဖွင့်", "ဆိုင်"],
        "ཚོང་ཁང་གི་ཇའི་རིན": ["ཚོང་ཁང", "ཇ"],
        "کتاب\u200cها ۱۲۳": ["كتاب", "123"],
        "पुस्तकों": ["पुस्तक"],
        "किताब": ["किताब"],
        "बात कम": ["कम"],
    }
    for text in queries:
        add_document(cast.editor.actor, title=".", text=text)
    for text, words in queries.items():
        for word in words:
            assert [result["text"] for result in search(cast.editor.actor.service.pk, word)] == [text], word


def test_an_upgrade_gives_old_passages_the_words_of_new_ones(cast):
    [document] = add(cast.editor, Guests="Welcome\n# Wi-Fi\n## น้ำดื่ม\nBy e-mail.")
    passages = document.passages.values_list("heading_words", "body_words", "pk")
    new = list(passages)
    for (*_, id), old in zip(new, ["guests", "guests wi fi น าด ม"], strict=True):
        document.passages.filter(pk=id).update(heading_words=old, body_words="")
    migration = import_module("functions_app.migrations.0028_passage_tokens")
    assert list(migration.new_words(document)) == [new]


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
