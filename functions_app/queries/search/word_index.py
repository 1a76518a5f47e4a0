"""Asking the database's full-text index which passages have a term. Only this differs between databases."""

import json

from django.db import connection

from functions_app.queries.search.terms import ANY_ENDING, Term

ON_SQLITE = """
    SELECT (SELECT json_group_array(rowid) FROM passage_index WHERE passage_index MATCH asked.value)
    FROM json_each(%s) AS asked ORDER BY asked.key
"""
# As a subquery of unknown terms, so that the planner takes the index however common it thinks a term.
ON_POSTGRESQL = """
    SELECT (SELECT coalesce(json_agg(id), '[]')::text FROM functions_app_passage
        WHERE words @@ asked.term AND service_id = %s)
    FROM unnest(%s::tsquery[]) WITH ORDINALITY AS asked (term, place) ORDER BY place
"""


def holders(service_id: int, terms: list[Term], *, in_heading: bool = False) -> list[set[int]]:
    """Gives for each term the ids of the service's passages that have it, anywhere or in a heading."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(ON_POSTGRESQL, [service_id, [_tsquery(term, in_heading) for term in terms]])
        else:
            matches = [_match(service_id, term, in_heading) for term in terms]
            cursor.execute(ON_SQLITE, [json.dumps(matches, ensure_ascii=False)])
        return [set(json.loads(ids)) for (ids,) in cursor.fetchall()]


def _match(service_id: int, term: Term, in_heading: bool) -> str:
    """A token holds only letters, digits and marks, so quotes around it are enough."""
    columns = "heading_words" if in_heading else "{heading_words body_words}"
    tokens = [f'"{token}"'.replace(f'{ANY_ENDING}"', '"*') for token in term.tokens]
    return f"service_id: {service_id:d} AND {columns}: ({' OR '.join(tokens)})"


def _tsquery(term: Term, in_heading: bool) -> str:
    """The index has each token of a heading once more, after a hash."""
    mark = "#" if in_heading else ""
    return " | ".join(f"'{mark}{token}'".replace(f"{ANY_ENDING}'", "':*") for token in term.tokens)
