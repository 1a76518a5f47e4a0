"""Phone numbers as people and telephony hosts write them."""

import re
import unicodedata

_INTERNATIONAL = re.compile(r"\+[1-9][0-9]{6,14}")


def compact_number(number: str) -> str:
    """Removes spaces, dashes and the invisible marks that come along when a number is pasted."""
    return "".join(character for character in number if not _is_filler(character))


def _is_filler(character: str) -> bool:
    return character.isspace() or unicodedata.category(character) in ("Pd", "Cf")


def is_known_number(number: str | None) -> bool:
    """Says whether there is a number. Hosts give a withheld one as a word, such as "anonymous"."""
    return any(map(str.isdigit, number or ""))


def same_number(a: str | None, b: str | None) -> bool:
    """Says whether two numbers are one, however they are spaced. A withheld number equals no other."""
    return is_known_number(a) and compact_number(a or "") == compact_number(b or "")


def international_number(text: str) -> str:
    """Writes a number as + and digits, or raises ValueError with the end of a sentence about it."""
    number = re.sub(r"[().]", "", compact_number(text).replace("(0)", ""))
    if not _INTERNATIONAL.fullmatch(number):
        raise ValueError("must be a phone number with its country code, such as +14155550123.")
    return number
