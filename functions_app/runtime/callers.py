"""Telling whether two callers are the same person, however a phone number is punctuated."""

import re

_PHONE_NUMBER = re.compile(r"(?:tel:)?[\s()]*\+?[0-9\s()./\-\u2010-\u2015]+", re.IGNORECASE)
_IP_ADDRESS = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}")
FEWEST_DIGITS = 7


def caller_key(caller: str) -> str:
    """Gives a phone number's digits alone, and any other caller as it is.

    Stored values are filed under it, so a caller's key must stay the same in every release.
    """
    if not _PHONE_NUMBER.fullmatch(caller) or _IP_ADDRESS.fullmatch(caller):
        return caller
    digits = re.sub(r"[^0-9]", "", caller)
    if len(digits) < FEWEST_DIGITS:
        return caller
    return digits
