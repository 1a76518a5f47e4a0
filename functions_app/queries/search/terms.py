"""Turning a query into the terms to search for, and telling its subject from its fillers."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import groupby, pairwise
from math import ceil

import regex
from Stemmer import algorithms

from functions_app.queries.search import fillers, words
from functions_app.queries.search.words import fold, forms

LONGEST_QUERY = 2000
# Of subjects, and of the rest.
MOST_TERMS = 48
# A token that ends in this stands for all that start with it.
ANY_ENDING = "*"
LIGHT = frozenset(fillers.LIGHT.split())
# "Log in" may be written "login".
VERB_PARTICLES = ("in", "on", "out", "up", "off")
HEBREW_ARTICLE = "\u05d4"


class Role(Enum):
    # A passage must have one of these to be found.
    SUBJECT = auto()
    # Another spelling of a subject, which is not missed if no passage has it.
    SPELLING = auto()
    # These two only put in order the passages that the others find. A hint is a word that says little,
    # a subject in the very form that was asked for, or two subjects side by side.
    HINT = auto()
    FILLER = auto()


@dataclass(frozen=True)
class Term:
    # A passage has the term if it has any of these.
    tokens: tuple[str, ...]
    role: Role

    @property
    def finds(self) -> bool:
        return self.role in (Role.SUBJECT, Role.SPELLING)


@dataclass(frozen=True)
class Language:
    name: str
    fillers: frozenset[str]


def query_terms(query: str) -> list[Term]:
    """Gives the query's terms, those that find passages first. No character has a special meaning."""
    query = query[:LONGEST_QUERY]
    if query.isupper() and not words.is_abbreviation(query):
        query = query.lower()
    found = list(words.split_words(query))
    terms = list(_terms(found, _language(found)))
    # Tokens that occur in two roles keep the greater.
    unique: dict[tuple[str, ...], Term] = {}
    for term in sorted(terms, key=lambda term: term.role.value):
        unique.setdefault(term.tokens, term)
    finding = [term for term in unique.values() if term.finds]
    others = [term for term in unique.values() if not term.finds]
    return finding[:MOST_TERMS] + others[:MOST_TERMS]


def is_foreign(query: str) -> bool:
    """Tells whether the query has several fillers of another Latin-script language, and fewer of English."""
    found = words.split_words(query[:LONGEST_QUERY])
    parts = {word.lower() for _, word in found if not words.is_abbreviation(word)}
    lists = _latin_lists()
    english = len(parts & lists["english"][1])
    return any(parts & signs and len(parts & listed) > max(english, 1) for signs, listed in lists.values())


def _terms(found: list[tuple[str, str]], language: Language) -> Iterator[Term]:
    if len(found) == 1 and _is_filler(found[0][1], language):
        # Whoever searches for just "will" or "can" means the thing.
        kind, word = found[0]
        if kind == "spaced":
            yield from _word_terms(word, Role.SUBJECT, language)
        else:
            yield from _run_terms(kind, word, filled=set())
        return
    spaced = [word for kind, word in found if kind == "spaced"]
    yield from _spaced_terms(spaced, language)
    for kind, run in found:
        if kind != "spaced":
            yield from _run_terms(kind, run, _filled_places(kind, run))


def _language(found: list[tuple[str, str]]) -> Language:
    """Guesses the language by its fillers. With as many signs of several, the fillers of each count."""
    parts = {part.lower() for _, word in found for part in words.HYPHEN.split(word)}
    counts = {name: len(parts & signs) for name, (signs, _) in _latin_lists().items()}
    most = max(counts.values())
    names = [name for name, count in counts.items() if count == most]
    if not most:
        names = ["english"]
    return Language(names[0], frozenset().union(*(_latin_lists()[name][1] for name in names)))


@cache
def _latin_lists() -> dict[str, tuple[frozenset[str], frozenset[str]]]:
    """Gives each language's signs, and all of its fillers, also as they are typed without accents."""
    lists = {}
    for name, text in fillers.IN_LATIN_SCRIPT.items():
        signs, others = (part.split() for part in text.split("|"))
        lists[name] = (frozenset(signs), frozenset([*signs, *others, *map(fold, signs)]))
    return lists


@cache
def _other_fillers() -> frozenset[str]:
    listed = words.split_words(fillers.IN_OTHER_SCRIPTS + fillers.UNSPACED)
    return frozenset(fold(word) for _, word in listed)


def _is_filler(word: str, language: Language) -> bool:
    # With its accents, or French "thé" would be English "the".
    return word.lower() in language.fillers or fold(word) in _other_fillers()


def _spaced_terms(spaced: list[str], language: Language) -> Iterator[Term]:
    parts = [part for word in spaced for part in words.HYPHEN.split(word)]
    roles = _roles(parts, language)
    for word in spaced:
        yield from _hyphenated_terms(words.HYPHEN.split(word), roles, language)
    for first, second in pairwise(parts):
        if roles[first] is not Role.FILLER and (roles[second] is Role.SUBJECT or second in VERB_PARTICLES):
            yield Term(tuple(forms(first + second)), Role.SPELLING)
        yield Term((f"{forms(first)[0]} {forms(second)[0]}",), _pair_role(roles[first], roles[second]))


def _pair_role(first: Role, second: Role) -> Role:
    """Two words count for more where they stand side by side, as in the query."""
    if Role.FILLER in (first, second):
        return Role.FILLER
    return Role.HINT


def _roles(parts: list[str], language: Language) -> dict[str, Role]:
    telling = [part for part in parts if words.is_abbreviation(part) or not _is_filler(part, language)]
    subjects = [part for part in telling if part.lower() not in LIGHT] or telling
    roles = dict.fromkeys(parts, Role.FILLER)
    roles |= dict.fromkeys(telling, Role.HINT)
    roles |= dict.fromkeys(subjects, Role.SUBJECT)
    return roles


def _hyphenated_terms(parts: list[str], roles: dict[str, Role], language: Language) -> Iterator[Term]:
    for part in parts:
        role = roles[part]
        if role is Role.SUBJECT and len(parts) > 1 and len(part) <= 2 and part.isalpha():
            # "Wi-Fi" is not to find "Hi-Fi", nor "e-mail" "e-bike".
            role = Role.HINT
        yield from _word_terms(part, role, language)
    if any(roles[part] is not Role.FILLER for part in parts) or language.name == "english":
        for compound in words.compounds(parts):
            yield Term(tuple(forms(compound)), Role.SPELLING)


def _word_terms(word: str, role: Role, language: Language) -> Iterator[Term]:
    if words.is_abbreviation(word) and _is_filler(word, language):
        yield Term((words.CAPITALS + word.lower(),), role)
        return
    exact = (forms(word)[0],)
    if role is not Role.SUBJECT:
        yield Term(exact, role)
        return
    tokens = tuple(dict.fromkeys([*_likely_forms(word), *_inflections(word, language)]))
    yield Term(tokens, role)
    yield Term(exact, Role.HINT)


def _likely_forms(word: str) -> list[str]:
    """Leaves an Arabic or Hebrew word of three letters whole, since too many of them end alike."""
    is_short = len(fold(word)) == 3 and words.script_of(word) in ("arabic", "hebrew")
    if is_short and not word.startswith(HEBREW_ARTICLE):
        return forms(word)[:1]
    return forms(word)


def _inflections(word: str, language: Language) -> list[str]:
    """Gives tokens for the word with other endings, where the index has not stemmed its language."""
    folded = fold(word)
    script = words.script_of(folded)
    if script in ("other", "ethiopic") and len(folded) >= 3:
        # Most of these scripts attach their particles at the end, in the passage or in the query.
        start = folded[: ceil(len(folded) * 0.75)]
        shorter = [start[:end] for end in range(max(3, len(folded) // 3), len(start))]
        return [start + ANY_ENDING, *shorter[-8:]]
    if script != "english" or language.name == "english" or language.name not in algorithms():
        return []
    start = fold(words.stem(word.lower(), language.name))
    if len(start) < 4 or not start.isalpha():
        return [start]
    return [start + ANY_ENDING]


@cache
def _unspaced_fillers() -> regex.Pattern[str]:
    listed = [word for _, word in words.split_words(fillers.UNSPACED)]
    # A Japanese particle is known by what follows it, or by the other script that it follows.
    return regex.compile(
        r"[はがをにでも]?\L<listed>(?!\p{M})|(?<=[\p{Han}\p{Katakana}ー])(?:から|まで|\p{Hiragana}[はも]?)|を",
        listed=listed,
    )


def _filled_places(kind: str, run: str) -> set[int]:
    """Gives the positions in the run that are part of a filler or a particle."""
    if kind != "korean":
        matches = _unspaced_fillers().finditer(run)
    elif {run, words.KOREAN_PARTICLE.sub("", run)} & _other_fillers():
        return set(range(len(run)))
    else:
        matches = words.KOREAN_PARTICLE.finditer(run)
    return {place for match in matches for place in range(*match.span())}


def _run_terms(kind: str, run: str, filled: set[int]) -> Iterator[Term]:
    """Gives the terms of an unspaced run, whose subjects are the stretches between its fillers."""
    size = words.GRAM_SIZES[kind]
    whole = _gram_tokens(kind, run)
    for is_filler, places in groupby(range(len(run)), key=filled.__contains__):
        if is_filler:
            continue
        stretch = "".join(run[place] for place in places)
        if kind != "alphabetic" or len(stretch) > 1 or stretch == run:
            yield from (Term((token,), Role.SUBJECT) for token in _gram_tokens(kind, stretch))
        if len(words.characters_of(stretch)) < size:
            # What looked like a filler beside so short a stretch may be the rest of its word.
            yield from (Term((token,), Role.SPELLING) for token in whole if stretch in token)
        if kind == "syllabic":
            yield from (Term((character + ANY_ENDING,), Role.HINT) for character in stretch)
    yield from (Term((token,), Role.FILLER) for token in whole)


def _gram_tokens(kind: str, run: str) -> list[str]:
    size = words.GRAM_SIZES[kind]
    characters = words.characters_of(run)
    if len(characters) < size and kind != "korean":
        return ["".join(characters) + ANY_ENDING]
    return words.grams(characters, size)
