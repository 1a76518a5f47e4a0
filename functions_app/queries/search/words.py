"""What counts as a word, in a passage and in a query."""

import re
import unicodedata
from itertools import pairwise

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


def query_terms(query: str) -> list[str]:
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
