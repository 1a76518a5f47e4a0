"""Ranking a service's passages by the words that they share with a query.

The database only says which passages have a word. The scores are worked out here, so they are the same on
either database, and no other service's documents have a part in them.
"""

import heapq
import math
from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from functions_app.models import Passage
from functions_app.queries.search.meaning_state import unfinished_passages
from functions_app.queries.search.terms import ANY_ENDING, Role, Term, query_terms
from functions_app.queries.search.word_index import holders
from functions_app.queries.search.words import index_words

# How many passages are read and scored in full.
SHORTLIST = 200
# A word in a heading counts as this many in the text.
HEADING = 10
# How many mentions give half of what more mentions can add.
SATURATION = 4
# The share of its weight that a word has with one mention in however long a passage.
FLOOR = 0.2
# How much a text's length weakens a mention in it, from 0 to 1.
LENGTH_EFFECT = 0.8
# The weight of all the terms in each of these roles together, beside that of the terms that find.
MINOR = {Role.HINT: 0.3, Role.FILLER: 0.15}
# A word is common if this share of the passages have it, and it weighs under half of the rarest.
COMMON = 0.25

# The ids of the passages that have each term.
Holders = dict[Term, set[int]]


@dataclass(frozen=True)
class Words:
    """A passage's tokens, with a space on either side of each."""

    heading: str
    body: str


def word_scores(service_id: int, query: str, limit: int) -> dict[int, float]:
    """Gives the score of each of the best passages by its id, the best first.

    A score is from 0 to 1: how much of the query the passage has, with rare words counting most.
    Unfinished documents are left out.
    """
    terms = query_terms(query)
    if not terms:
        return {}
    hidden = set(unfinished_passages(service_id).values_list("pk", flat=True))
    finding = [term for term in terms if term.finds]
    if not finding:
        return dict.fromkeys(_headed(service_id, query, hidden)[:limit], 1.0)
    held = {}
    for term, ids in zip(finding, holders(service_id, finding), strict=True):
        if shown := ids - hidden:
            held[term] = shown
    if not held:
        return {}
    total = Passage.objects.filter(service_id=service_id).count() - len(hidden)
    scores = _rank(service_id, _weights(terms, held, total), held, total)
    best = sorted(scores, key=lambda id: (-scores[id], id))
    return {id: scores[id] for id in best[:limit]}


def _rank(service_id: int, weights: dict[Term, float], held: Holders, total: int) -> dict[int, float]:
    """Scores the likeliest passages. Those with only common words stay below all that have the rarest."""
    rarest = max(weights[term] for term in held)
    preferred: set[int] = set()
    for term, ids in held.items():
        if len(ids) < COMMON * total or weights[term] > rarest / 2:
            preferred |= ids
    scores = _scores(_read(_shortlist(service_id, held, weights, preferred)), weights)
    ceiling = FLOOR * rarest
    for id in scores.keys() - preferred:
        # This keeps their order, and nears the ceiling without reaching it.
        scores[id] *= ceiling / math.hypot(scores[id], ceiling)
    return scores


def _headed(service_id: int, query: str, hidden: set[int]) -> list[int]:
    """Finds the passages whose own heading is the very query, such as "Who are you?"."""
    tokens = index_words(query[:200])
    if not tokens:
        return []
    terms = [Term((token,), Role.FILLER) for token in set(tokens.split())]
    ids = set.intersection(*holders(service_id, terms, in_heading=True)) - hidden
    texts = Passage.objects.filter(pk__in=sorted(ids)[:SHORTLIST]).values_list("pk", "text")
    return [id for id, text in texts if index_words(text.partition("\n")[0]) == tokens]


def _weights(terms: list[Term], held: Holders, total: int) -> dict[Term, float]:
    """Gives each term's share of the score."""
    weights = {term: _rarity(len(ids), total) for term, ids in held.items()}
    found = sum(weights.values())
    in_role = Counter(term.role for term in terms)
    for term in terms:
        if term.role in MINOR:
            weights[term] = MINOR[term.role] * found / in_role[term.role]
        elif term.role is Role.SUBJECT and term not in held:
            # It lowers every score, so that a passage which answers a part of a question shows as that.
            weights[term] = _rarity(1, total)
    whole = sum(weights.values())
    return {term: weight / whole for term, weight in weights.items()}


def _rarity(count: int, total: int) -> float:
    """Gives BM25's weight for a word that `count` passages have."""
    # Passages may be deleted between the two counts.
    return math.log((max(total, count) + 1) / (count + 0.5))


def _shortlist(service_id: int, held: Holders, weights: dict[Term, float], preferred: set[int]) -> list[int]:
    """Picks the passages that have the weightiest terms, above all in a heading, and the preferred first."""
    candidates = preferred
    if len(preferred) < SHORTLIST:
        candidates = set().union(*held.values())
    if len(candidates) <= SHORTLIST:
        return list(candidates)
    # The weights add up to 1, so no other passage makes up this start. Of equals, the older is picked.
    estimates = dict.fromkeys(sorted(candidates), 0.0) | dict.fromkeys(preferred, 3.0)
    for term, headed in zip(held, holders(service_id, list(held), in_heading=True), strict=True):
        weight = weights[term]
        for id in held[term] & candidates:
            estimates[id] += weight
        for id in headed & candidates:
            estimates[id] += weight
    return heapq.nlargest(SHORTLIST, estimates, key=estimates.__getitem__)


def _read(ids: list[int]) -> dict[int, Words]:
    rows = Passage.objects.filter(pk__in=ids).values_list("pk", "heading_words", "body_words")
    return {id: Words(f" {heading} ", f" {body} ") for id, heading, body in rows}


def _scores(passages: dict[int, Words], weights: dict[Term, float]) -> dict[int, float]:
    """Scores as BM25 does: each further mention adds less, and so does one in a longer text."""
    heading_worth = _worth_of_a_mention({id: words.heading for id, words in passages.items()})
    body_worth = _worth_of_a_mention({id: words.body for id, words in passages.items()})
    scores = dict.fromkeys(passages, 0.0)
    for term, weight in weights.items():
        needles = [f" {token} ".removesuffix(f"{ANY_ENDING} ") for token in term.tokens]
        for id, words in passages.items():
            mentions = HEADING * heading_worth[id] * max(map(words.heading.count, needles))
            mentions += body_worth[id] * max(map(words.body.count, needles))
            if mentions:
                scores[id] += weight * (FLOOR + (1 - FLOOR) * mentions / (mentions + SATURATION))
    return scores


def _worth_of_a_mention(texts: dict[int, str]) -> dict[int, float]:
    """Gives 1 for a text of average length, and less for a longer one."""
    lengths = {id: text.count(" ") for id, text in texts.items()}
    average = fmean(lengths.values() or [1])
    return {id: 1 / (1 + LENGTH_EFFECT * (length / average - 1)) for id, length in lengths.items()}
