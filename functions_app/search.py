"""Ranking a service's passages with the database's own full-text search."""

import re
import unicodedata
from typing import Any

from django.db import connection

from functions_app.models import Passage

MOST_RESULTS = 50
MOST_TERMS = 32
# Scripts written without spaces. Each character is indexed as a word, and searched for in pairs.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# Their vowel signs belong to a word, though they are not letters.
INDIC = "\u0900-\u0dff"
# They match nearly every passage, which makes a search slow and tells it nothing.
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be by can do does for from how i in is it me my of on or our s that the "
        "this to was we what when where which who why will with you your",
    )
)

RANK = """
    SELECT rowid, -bm25(passage_index, 0, 3, 1) AS score FROM passage_index
    WHERE passage_index MATCH %s ORDER BY score DESC LIMIT %s
"""


def index_words(text: str) -> str:
    return re.sub(f"[{UNSPACED}]", r" \g<0> ", unicodedata.normalize("NFKC", text))


def search(service_id: int, query: str, limit: int = 5) -> list[dict[str, Any]]:
    """Any of the query's words may match. No character of it has a special meaning."""
    terms = _terms(query)
    if not terms or limit < 1:
        return []
    scores = _rank(service_id, terms, min(limit, MOST_RESULTS))
    passages = Passage.objects.select_related("document").only("text", "document__title", "document__url")
    found = passages.in_bulk(scores)
    return [_result(found[id], score) for id, score in scores.items() if id in found]


def _terms(query: str) -> list[str]:
    terms: list[str] = []
    text = unicodedata.normalize("NFKC", query[:2000])
    for unspaced, word in re.findall(rf"([{UNSPACED}]+)|((?:[^\W_{UNSPACED}]|[{INDIC}])+)", text):
        terms += [word] if word else [" ".join(unspaced[at : at + 2]) for at in range(len(unspaced) - 1 or 1)]
    telling = [term for term in terms if term.lower() not in STOP_WORDS]
    # The index folds letter case itself, and not quite as Python does.
    return list({term.lower(): term for term in telling or terms}.values())[:MOST_TERMS]


def _rank(service_id: int, terms: list[str], limit: int) -> dict[int, float]:
    words = " OR ".join(f'"{term}"' for term in terms)
    with connection.cursor() as cursor:
        cursor.execute(
            RANK, [f"service_id: {service_id:d} AND {{heading_words body_words}}: ({words})", limit]
        )
        return dict(cursor.fetchall())


def _result(passage: Passage, score: float) -> dict[str, Any]:
    document = passage.document
    return {
        "title": document.title,
        "text": passage.text,
        "url": document.url or None,
        "score": float(f"{score:.4g}"),
    }
