"""A search of a service's passages, and its results."""

import logging
from contextlib import closing
from itertools import islice

from django.db import connection

from functions_app.embedding import ModelError
from functions_app.json_types import JsonObject
from functions_app.models import Passage, Service
from functions_app.queries.search.by_words import word_scores
from functions_app.queries.search.meaning_state import model_in_use
from functions_app.shared_threads import SharedThreads

MOST_RESULTS = 50
KEYS_FOR_FUNCTIONS = ("title", "text", "url", "score")
COLUMNS = ("text", "document__title", "document__url", "document__first_id")
# An edit may replace a passage after it was ranked. Ranking again finds its successor.
TRIES = 3

logger = logging.getLogger(__name__)
# Not the database threads, which every call needs. Each of these keeps a connection too.
_threads = SharedThreads("search", threads=4)


async def search_for_call(service: Service, query: str, limit: int) -> list[JsonObject]:
    """Searches in a thread, in the service's turn."""

    def work() -> list[JsonObject]:
        with closing(connection):
            return search(service.pk, query, limit)

    results = await _threads.run(service.slug, work)
    return [{key: result[key] for key in KEYS_FOR_FUNCTIONS} for result in results]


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
    if limit < 1:
        return []
    passages = Passage.objects.select_related("document").only(*COLUMNS)
    for _ in range(TRIES):
        scores = _scores(service_id, query, min(limit, MOST_RESULTS))
        found = passages.filter(document__characters__gt=0).in_bulk(scores)
        if len(found) == len(scores):
            break
    return [_result(found[id], score) for id, score in scores.items() if id in found]


def _scores(service_id: int, query: str, limit: int) -> dict[int, float]:
    """Ranks by meaning and words if a model is at hand and works, and else by words alone."""
    model = model_in_use()
    if model is None:
        return word_scores(service_id, query, limit)
    from functions_app.queries.search.by_meaning import combined_scores

    try:
        scores = combined_scores(model, service_id, query)
    except ModelError as error:
        logger.warning("A search went by words alone. %s", error)
        return word_scores(service_id, query, limit)
    return dict(islice(scores.items(), limit))


def _result(passage: Passage, score: float) -> JsonObject:
    document = passage.document
    return {
        "document_id": document.number,
        "passage_id": passage.pk,
        "title": document.title,
        "text": passage.text,
        "url": document.url or None,
        "score": float(f"{score:.4g}"),
    }
