"""Phone numbers as people and telephony hosts write them."""

import re
import unicodedata

_INTERNATIONAL = re.compile(r"\+[1-9][0-9]{6,14}")


def compact_number(number: str) -> str:
    """Without spaces, dashes and the invisible marks that come along when a number is pasted."""
    return "".join(c for c in number if not c.isspace() and unicodedata.category(c) not in ("Pd", "Cf"))


def same_number(a: str | None, b: str | None) -> bool:
    """A withheld number, which hosts give as a word such as "anonymous", equals none."""
    number = compact_number(a or "")
    return any(map(str.isdigit, number)) and number == compact_number(b or "")


def international_number(text: str) -> str:
    number = re.sub(r"[().]", "", compact_number(text).replace("(0)", ""))
    if not _INTERNATIONAL.fullmatch(number):
        raise ValueError("must be a phone number with its country code, such as +14155550123.")
    return number
