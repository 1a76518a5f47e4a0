"""What counts as a word, and the tokens under which a passage is indexed.

Words are split, folded and stemmed here, so that neither the database nor its locale has a say. Tokens are
stored, so a change to them needs a migration that rebuilds them.
"""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex
from Stemmer import Stemmer

LONGEST_WORD = 64
# Marks the token of a short word in capitals, which tells "US" from "us".
CAPITALS = "·"

# Scripts written without spaces. In these a character is a syllable or a word, and they are indexed in pairs.
SYLLABIC = r"[[\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Bopomofo}\p{Yi}]&&[\p{L}\p{Nl}]]"
# In these it is a letter, so they are indexed in threes. The first class has Thai, Lao, Khmer and Myanmar.
ALPHABETIC = r"[[\p{Line_Break=SA}\p{Tibetan}\p{Javanese}\p{Balinese}\p{Buginese}]&&\p{L}]"
LETTER = rf"[[\p{{L}}\p{{N}}]--{SYLLABIC}--{ALPHABETIC}--\p{{Hangul}}]"
PART = rf"{LETTER}[{LETTER}\p{{M}}]*"
# Persian puts a non-joiner before an ending, where English might put a hyphen.
HYPHEN = regex.compile("[-\u2010\u2011\u05be\u200c]")
WORD = regex.compile(
    rf"(?P<spaced>{PART}(?:{HYPHEN.pattern}{PART})*)"
    rf"|(?P<syllabic>(?:{SYLLABIC}\p{{M}}*)+)"
    rf"|(?P<alphabetic>(?:{ALPHABETIC}\p{{M}}*)+)"
    r"|(?P<korean>\p{Hangul}+)",
    regex.VERSION1,
)
GRAM_SIZES = {"syllabic": 2, "alphabetic": 3, "korean": 2}
CHARACTER = regex.compile(r"\P{M}\p{M}*")

UNSPOKEN = regex.compile(
    # Soft hyphens, joiners, Arabic's stretching stroke and the dot between Tibetan syllables.
    r"[\u00ad\u200d\u2060\ufeff\u0640\u0f0b\p{Variation_Selector}]"
    # Vowel marks, which most writers leave out.
    r"|[[\u0591-\u07ff]&&\p{M}]"
    # The end of "shop's" and "don't", and the quotes inside a Hebrew abbreviation.
    r"|['\u2019](?<=\p{Latin}.)(?i:s|t|d|m|ll|re|ve)\b|[\"\u05f4](?<=\p{Hebrew}.)(?=\p{Hebrew})",
    regex.VERSION1,
)
# In Cyrillic the short i is a letter of its own, which the stemmer needs.
ACCENTS = regex.compile(r"(?!(?<=\u0438)\u0306)[\u0300-\u036f\u0653-\u0655\u093c]")
DIGIT = regex.compile(r"\d")
# Letters that are typed for one another, though Unicode does not take them apart.
LOOKALIKES = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"}
    | dict(zip("ىیکةךםןףץ", "ييكهכמנפצ", strict=True))
)

SCRIPT = regex.compile(
    r"(?P<english>[\p{Latin}\p{N}])|(?P<russian>\p{Cyrillic})|(?P<greek>\p{Greek})"
    r"|(?P<arabic>\p{Arabic})|(?P<hebrew>\p{Hebrew})|(?P<ethiopic>\p{Ethiopic})"
)
STEMMED = ("english", "russian", "greek")
# "And", "the", "in", "to" and their like, which are written as part of the next word.
PREFIXES = {
    "arabic": regex.compile("[وف]?(?:[بك]?ال|لل|[بكل])?"),
    "hebrew": regex.compile("ו?(?:כש|ש)?[בכלמ]?ה?"),  # noqa: RUF001
    "ethiopic": regex.compile("[የበለከ]|እንደ|ስለ|ወደ"),
}
# Plurals and possessives, after at least three letters.
ENDINGS = {
    "arabic": regex.compile("(?<=...)(?:ات|ون|ين|ان|ت?(?:ها|هم|كم|نا|ه|ك|ي))$"),  # noqa: RUF001
    "hebrew": regex.compile("(?<=...)(?:ימ|ות|ה|ת)$"),
    # The last vowel, which gives way to an ending in Georgian and the scripts of India.
    "other": regex.compile(r"(?<=...)[\p{M}აეი]$"),
}
KOREAN_PARTICLE = regex.compile(
    "(?<=.)(?:들?(?:(?:에서|에게|으로|부터|까지|보다|처럼|에|로|와|과|만)[은는도의]?|[은는이가을를의도])"
    "|이?(?:랑|나|란)|인가요|입니까|입니다|이에요|예요|[하되](?:나요|려면|는|면|고)|[합됩]니[다까]|[해돼]요|[할한될된])$"
)
# "wi fi" and "e mail": too short to be two words.
SPLIT_WORD = regex.compile(r"[a-z]{2} [a-z]{2}|[b-hj-z] [a-z]+")
SHORT_WORDS = regex.compile(r"\b(?:a[mnst]|b[ey]|[dgnst]o|[hmw]e|i[fnst]|my|o[fnr]|u[ps])\b")


def index_words(text: str) -> str:
    """Gives the text's tokens, with a space between them."""
    tokens: list[str] = []
    previous = ""
    for kind, word in split_words(text):
        if kind == "spaced":
            tokens += _spaced_tokens(word)
            if len(previous) <= 2:
                tokens += _rejoined(previous, word)
        elif kind == "korean":
            tokens += _korean_tokens(word)
        else:
            tokens += _unspaced_tokens(word, GRAM_SIZES[kind])
        previous = word
    return " ".join(tokens)


def split_words(text: str) -> Iterator[tuple[str, str]]:
    """Gives each word with its kind, which is a group of WORD. An unspaced run counts as one word."""
    # Normalising would make this sign two more letters of its word.
    text = unicodedata.normalize("NFKC", text.replace("™", " "))
    for match in WORD.finditer(UNSPOKEN.sub("", text)):
        yield match.lastgroup, match[0]


def fold(word: str) -> str:
    """Gives a spaced word without case or accents, and with Western digits."""
    if word.isascii():
        return word.lower()[:LONGEST_WORD]
    bare = ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold()))
    bare = DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0], 0)), bare)
    return unicodedata.normalize("NFC", bare).translate(LOOKALIKES)[:LONGEST_WORD]


def script_of(word: str) -> str:
    """Gives the word's group in SCRIPT, or "other"."""
    match = SCRIPT.match(word)
    if match is None:
        return "other"
    return str(match.lastgroup)


def stem(word: str, language: str) -> str:
    # A stemmer is cheap to make, and threads cannot share one.
    return str(Stemmer(language, 0).stemWord(word)) or word


def forms(word: str) -> list[str]:
    """Gives the tokens of a spaced word without hyphens, the closest first.

    Only a dictionary could tell a prefix from a word's own first letter, so each reading is a token.
    """
    word = fold(word)
    script = script_of(word)
    if script in STEMMED:
        return [stem(word, script)]
    readings = [word]
    if script in PREFIXES:
        cuts = range(1, min(5, len(word) - 1))
        readings += [word[cut:] for cut in cuts if PREFIXES[script].fullmatch(word[:cut])]
    if script in ENDINGS:
        readings += [ENDINGS[script].sub("", reading) for reading in readings]
    return list(dict.fromkeys(readings))


def is_abbreviation(word: str) -> bool:
    return 2 <= len(word) <= 3 and word.isascii() and word.isalpha() and word.isupper()


def characters_of(run: str) -> list[str]:
    """Splits an unspaced run into its characters, each with its marks."""
    return [character[:8] for character in CHARACTER.findall(run)]


def grams(characters: list[str], size: int) -> list[str]:
    """Gives each `size` neighbouring characters, or all of them if there are fewer."""
    starts = range(max(1, len(characters) - size + 1))
    return ["".join(characters[start : start + size]) for start in starts]


@lru_cache(maxsize=20_000)
def _word_tokens(word: str) -> tuple[str, ...]:
    parts = HYPHEN.split(word)
    tokens = [token for part in parts for token in forms(part)]
    tokens += [CAPITALS + part.lower() for part in parts if is_abbreviation(part)]
    for compound in compounds(parts):
        tokens += forms(compound)
    return tuple(tokens)


def _spaced_tokens(word: str) -> tuple[str, ...]:
    if len(word) > LONGEST_WORD:
        # Not worth its room in the cache.
        return _word_tokens.__wrapped__(word)
    return _word_tokens(word)


def compounds(parts: list[str]) -> list[str]:
    """Writes a hyphenated word as one, and each two of its parts, so that "Wi-Fi-enabled" has "WiFi"."""
    if len(parts) == 1:
        return []
    return list(dict.fromkeys(["".join(parts), *grams(parts, 2)]))


def _rejoined(first: str, second: str) -> list[str]:
    pair = f"{first} {second}".lower()
    if SHORT_WORDS.search(pair) or not SPLIT_WORD.fullmatch(pair):
        return []
    return forms(first + second)


def _korean_tokens(word: str) -> list[str]:
    """Gives pairs of syllables. A word of one syllable is in no pair, so it is parted from its particle."""
    tokens = grams(list(word), 2)
    bare = KOREAN_PARTICLE.sub("", word)
    if len(bare) == 1 and bare != word:
        tokens.append(bare)
    return tokens


def _unspaced_tokens(run: str, size: int) -> list[str]:
    """Gives a token that starts at each character, so that a shorter word is found as the start of one."""
    characters = characters_of(run)
    return ["".join(characters[start : start + size]) for start in range(len(characters))]
