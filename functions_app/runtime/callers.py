"""Telling whether two callers are the same person, and the key under which their values are stored."""

import re
import unicodedata

from functions_app.integrations.phones import same_number, without_address

_PHONE_NUMBER = re.compile(r"(?:tel:)?[\s()]*\+?[0-9\s()./\-\u2010-\u2015]+", re.IGNORECASE)
_IP_ADDRESS = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}")
# As in +44 (0)20 7946 0000, where it is dialled only from within the country.
_NATIONAL_ZERO = re.compile(r"(?<=[0-9])\s?\(0\)")
# What most countries dial for a plus. With fewer digits after it, it is rather an id's padding.
_DIALLED_PLUS = re.compile(r"^00(?=[1-9][0-9]{8})")
FEWEST_DIGITS = 7


def same_caller(a: str, b: str) -> bool:
    """Says whether two callers are one: the same text, or one phone number written in two ways."""
    if a == b:
        return True
    # In any other id, a dash or a dot can be what tells two people apart.
    are_numbers = all(is_phone_number(without_address(as_seen(caller))) for caller in (a, b))
    return are_numbers and same_number(a, b)


def caller_key(caller: str) -> str:
    """Gives a phone number's digits alone, without a 00 for its plus, and any other caller as it is.

    Stored values are filed under it, so a caller's key must stay the same in every release. That is
    why it does without the numbering plans, which change.
    """
    if not _PHONE_NUMBER.fullmatch(caller) or _IP_ADDRESS.fullmatch(caller):
        return caller
    digits = re.sub(r"[^0-9]", "", _NATIONAL_ZERO.sub("", caller))
    if len(digits) < FEWEST_DIGITS:
        return caller
    return _DIALLED_PLUS.sub("", digits)


def is_phone_number(text: str) -> bool:
    key = caller_key(text)
    return key.isascii() and key.isdigit() and len(key) >= FEWEST_DIGITS


def as_seen(pasted: str) -> str:
    """Drops the direction marks and special spaces that come with a number from a phone's contacts."""
    visible = [character for character in pasted if unicodedata.category(character) != "Cf"]
    return "".join(" " if character.isspace() else character for character in visible)


def trimmed(pasted: str) -> str:
    """Drops the spaces and invisible marks around a text. Those within it may be part of a word."""
    unseen = [character for character in pasted if not as_seen(character).strip()]
    return pasted.strip("".join(unseen))
