"""Ranking a service's passages with the database's own full-text search."""

import re
import unicodedata
from contextlib import closing
from itertools import pairwise

from django.db import connection

from functions_app.json_types import JsonObject
from functions_app.models import Passage, Service
from functions_app.shared_threads import SharedThreads

MOST_RESULTS = 50
MOST_TERMS = 32
# Scripts written without spaces. Each character is indexed as a word, and searched for in pairs.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# The scripts of India, whose vowel signs belong to a word, though they are not letters.
INDIC = "\u0900-\u0dff"
# They match nearly every passage, which makes a search slow and tells it nothing.
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be by can do does for from how i in is it me my of on or our s that the "
        "this to was we what when where which who why will with you your",
    )
)
# Its first group is a run of unspaced script, and its second an ordinary word. Only one of them matches.
WORD = re.compile(rf"([{UNSPACED}]+)|((?:[^\W_{UNSPACED}]+|[{INDIC}])+)")
ACCENTS = re.compile("[\u0300-\u036f]")

RANK_ON_SQLITE = """
    SELECT rowid, -bm25(passage_index, 0, 3, 1) AS score FROM passage_index
    WHERE passage_index MATCH %s ORDER BY score DESC LIMIT %s
"""
# ts_rank alone counts a word that is everywhere as much as a rare one, so each term is weighed apart.
RANK_ON_POSTGRESQL = """
    WITH hits AS (
        SELECT id, ts_rank('{0.6, 0, 0, 1}', words, term, 1) AS strength,
            count(*) OVER (PARTITION BY place) AS holders
        FROM (SELECT place, phraseto_tsquery('passage_words', text) AS term
            FROM unnest(%s::text[]) WITH ORDINALITY AS terms (text, place)) AS terms,
        -- OFFSET keeps the planner from trying every term on every passage instead of using the index.
        LATERAL (SELECT id, words FROM functions_app_passage
            WHERE service_id = %s AND words @@ term OFFSET 0) AS passages
    )
    SELECT id, 10 * sum(strength * ln(1 + (SELECT max(holders) FROM hits)::float / holders)) AS score
    FROM hits GROUP BY id ORDER BY score DESC, id LIMIT %s
"""

# Not the database threads, which every call needs. Each of these keeps a connection too.
_threads = SharedThreads("search", threads=4)


def index_words(text: str) -> str:
    """Gives the text's words as they are indexed: without accents or case, and a space between them.

    They are split and folded here, so that neither the database nor its locale decides what a word is.
    """
    words = []
    for unspaced, word in _words(text):
        if word:
            words.append(word)
        else:
            words.extend(unspaced)
    return " ".join(words)


def _words(text: str) -> list[tuple[str, str]]:
    folded = unicodedata.normalize("NFKD", text).casefold()
    without_accents = ACCENTS.sub("", folded)
    return WORD.findall(unicodedata.normalize("NFC", without_accents))


async def search_for_call(service: Service, query: str, limit: int) -> list[JsonObject]:
    """Searches in a thread, in the service's turn."""

    def work() -> list[JsonObject]:
        with closing(connection):
            return search(service.pk, query, limit)

    return await _threads.run(service.slug, work)


def search_for_page(service: Service, query: str) -> list[JsonObject]:
    """Searches in the page's own thread, in the service's turn."""
    if not query:
        return []
    if not connection.in_atomic_block:
        # Pages that wait would otherwise use up the pool of connections.
        connection.close()
    with _threads.turn(service.slug):
        return search(service.pk, query)


def search(service_id: int, query: str, limit: int = 5) -> list[JsonObject]:
    """Gives the passages that fit the query best, the best first.

    Any of the query's words may match. No character of it has a special meaning.
    """
    terms = _terms(query)
    if not terms or limit < 1:
        return []
    scores = _rank(service_id, terms, min(limit, MOST_RESULTS))
    passages = Passage.objects.select_related("document").only("text", "document__title", "document__url")
    found = passages.in_bulk(scores)
    return [_result(found[id], score) for id, score in scores.items() if id in found]


def _terms(query: str) -> list[str]:
    """Gives the words and phrases to search for. Stop words count only in a query that has no others."""
    terms: list[str] = []
    for unspaced, word in _words(query[:2000]):
        if word:
            terms.append(word)
        else:
            terms += _character_pairs(unspaced)
    telling = [term for term in terms if term not in STOP_WORDS]
    return list(dict.fromkeys(telling or terms))[:MOST_TERMS]


def _character_pairs(unspaced: str) -> list[str]:
    """Gives each two neighbouring characters as a phrase, or the one character if there are no more."""
    if len(unspaced) == 1:
        return [unspaced]
    return [f"{first} {second}" for first, second in pairwise(unspaced)]


def _rank(service_id: int, terms: list[str], limit: int) -> dict[int, float]:
    """Gives the score of each of the best passages by its id, the best first."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(RANK_ON_POSTGRESQL, [terms, service_id, limit])
        else:
            words = " OR ".join(f'"{term}"' for term in terms)
            match = f"service_id: {service_id:d} AND {{heading_words body_words}}: ({words})"
            cursor.execute(RANK_ON_SQLITE, [match, limit])
        return dict(cursor.fetchall())


def _result(passage: Passage, score: float) -> JsonObject:
    document = passage.document
    return {
        "title": document.title,
        "text": passage.text,
        "url": document.url or None,
        "score": float(f"{score:.4g}"),
    }
