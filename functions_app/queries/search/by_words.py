"""Ranking a service's passages with the database's own full-text search."""

from django.db import connection

from functions_app.queries.search.words import query_terms

RANK_ON_SQLITE = """
    SELECT rowid, -bm25(passage_index, 0, 3, 1) AS score FROM passage_index
    WHERE passage_index MATCH %s AND +rowid NOT IN (SELECT id FROM functions_app_passage
        WHERE document_id IN (SELECT id FROM functions_app_document WHERE characters = 0))
    ORDER BY score DESC LIMIT %s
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
            WHERE service_id = %s AND words @@ term
            AND document_id NOT IN (SELECT id FROM functions_app_document WHERE characters = 0)
            OFFSET 0) AS passages
    )
    SELECT id, 10 * sum(strength * ln(1 + (SELECT max(holders) FROM hits)::float / holders)) AS score
    FROM hits GROUP BY id ORDER BY score DESC, id LIMIT %s
"""


def word_scores(service_id: int, query: str, limit: int) -> dict[int, float]:
    """Gives the score of each of the best passages by its id, the best first."""
    terms = query_terms(query)
    if not terms:
        return {}
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(RANK_ON_POSTGRESQL, [terms, service_id, limit])
        else:
            words = " OR ".join(f'"{term}"' for term in terms)
            match = f"service_id: {service_id:d} AND {{heading_words body_words}}: ({words})"
            cursor.execute(RANK_ON_SQLITE, [match, limit])
        return dict(cursor.fetchall())
