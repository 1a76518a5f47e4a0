"""Ranking a service's passages by their meaning and their words together.

This needs the extra `meaning`, so it is imported only once a model is loaded. docs/performance.md says how
the numbers here were chosen.
"""

import re
from collections.abc import Collection

import numpy as np

from functions_app.embedding.model import LONGEST_TEXT, Model, Question
from functions_app.models import Passage
from functions_app.queries.search.by_words import word_scores
from functions_app.queries.search.meaning_state import unfinished_passages
from functions_app.queries.search.terms import is_foreign
from functions_app.queries.search.vectors import blocks_of

# How many passages each way of ranking puts forward.
CANDIDATES = 100
# What a heading that is nearer than its whole passage counts for.
HEADING_SHARE = 0.75
WORDS_SHARE = 0.2
# To be found, a passage must be this near, or have this much of the query's words, or hold a rare one.
FLOOR, WORDS_FLOOR = 0.3, 0.25
# A word is rare if no more passages than this hold it.
FEW = 3
MOST_RARE_WORDS = 3
# For a rare word. A code, or one in a script that the model lacks, outweighs any nearness.
OPAQUE_BONUS, UNUSUAL_BONUS = 2.0, 0.1
# Three digits and a letter, or five digits. Not "24-hour", "covid-19" or a year.
CODE = re.compile(r"(?=.*[^\W\d_])(\D*\d){3}|(\D*\d){5}")
# With what joins the parts of a code, as in AB-12.5/x.
WORD = re.compile(r"\w+(?:[-./]\w+)*")


def combined_scores(model: Model, service_id: int, query: str) -> dict[int, float]:
    """Gives the score of each of the best passages by its id, the best first."""
    by_words = word_scores(service_id, query, CANDIDATES)
    if model.knows_only_english and is_foreign(query):
        # Too short a question shows the model no language, and would be matched by its fillers.
        return by_words
    question = model.question(query)
    if question is None:
        return by_words
    bonuses = _rare_word_bonuses(model, service_id, query)
    nearness = _nearness(question, service_id, model.fingerprint, wanted={*by_words, *bonuses})
    nearest = max([FLOOR, *nearness.values()])
    best_words = max(by_words.values(), default=0) or 1
    scores = {}
    for id in {*nearness, *by_words, *bonuses}:
        words = by_words.get(id, 0)
        if id in nearness and nearness[id] < FLOOR and words < WORDS_FLOOR and id not in bonuses:
            continue
        share = words / best_words
        # A passage without a vector yet is taken to be as near as its words suggest.
        near = nearness.get(id, nearest * share)
        scores[id] = max(near, 0) + WORDS_SHARE * share + bonuses.get(id, 0)
    return dict(sorted(scores.items(), key=lambda scored: (-scored[1], scored[0])))


def _nearness(
    question: Question, service_id: int, fingerprint: str, *, wanted: Collection[int]
) -> dict[int, float]:
    """Says how near the nearest passages are to the question, and the `wanted` ones that have a vector."""
    blocks = blocks_of(service_id, fingerprint)
    parts = [(block.passage_ids, block.cosines(question.vector)) for block in blocks]
    if not parts:
        return {}
    ids, cosines = map(np.concatenate, zip(*parts, strict=True))
    heading, whole = question.nearness(cosines).T
    nearness = whole + HEADING_SHARE * np.maximum(heading - whole, 0)
    hidden = list(unfinished_passages(service_id).values_list("pk", flat=True))
    nearness[np.isin(ids, hidden)] = 0
    chosen = np.isin(ids, list(wanted))
    chosen[np.argsort(-nearness)[:CANDIDATES]] = True
    return dict(zip(ids[chosen].tolist(), nearness[chosen].tolist(), strict=True))


def _rare_word_bonuses(model: Model, service_id: int, query: str) -> dict[int, float]:
    """Favours the few passages that hold a word of the query which means nothing to the model."""
    words = list(dict.fromkeys(WORD.findall(query[:LONGEST_TEXT])))
    opaque = [(word, OPAQUE_BONUS) for word in words if CODE.match(word) or not model.has_tokens_for(word)]
    unusual = [(word, UNUSUAL_BONUS) for word in words if model.spells_out(word)]
    bonuses: dict[int, float] = {}
    for word, bonus in [*opaque, *unusual][:MOST_RARE_WORDS]:
        holders = _holders(service_id, word)
        if len(holders) <= FEW:
            bonuses = dict.fromkeys(holders, bonus) | bonuses
    return bonuses


def _holders(service_id: int, word: str) -> list[int]:
    """Gives those of the word's best matches that hold all of it, and not just a stem or a part."""
    matches = Passage.objects.filter(pk__in=word_scores(service_id, word, FEW + 1))
    texts = matches.values_list("pk", "document__title", "text")
    return [id for id, title, text in texts if _squeezed(word) in _squeezed(title + text)]


def _squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
