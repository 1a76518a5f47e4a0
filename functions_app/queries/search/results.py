"""A search of a service's passages, and its results."""

from contextlib import closing

from django.db import connection

from functions_app.json_types import JsonObject
from functions_app.models import Passage, Service
from functions_app.queries.search.by_words import word_scores
from functions_app.shared_threads import SharedThreads

MOST_RESULTS = 50
# Not the database threads, which every call needs. Each of these keeps a connection too.
_threads = SharedThreads("search", threads=4)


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
    if limit < 1:
        return []
    scores = word_scores(service_id, query, min(limit, MOST_RESULTS))
    passages = Passage.objects.select_related("document").only("text", "document__title", "document__url")
    found = passages.in_bulk(scores)
    return [_result(found[id], score) for id, score in scores.items() if id in found]


def _result(passage: Passage, score: float) -> JsonObject:
    document = passage.document
    return {
        "document_id": document.pk,
        "title": document.title,
        "text": passage.text,
        "url": document.url or None,
        "score": float(f"{score:.4g}"),
    }
