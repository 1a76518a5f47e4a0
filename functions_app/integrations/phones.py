"""Phone numbers as people and telephony hosts write them, and the one way in which they are compared.

A match gives access to someone's bookings, so no country code is ever added. That rules out the
library's `is_number_match`, for which 415 555 0177 and even 555 0177 match +1 415 555 0177.
"""

import re
import unicodedata

import phonenumbers

# E.164 by its shape alone, since test numbers and new ranges are in no numbering plan.
_INTERNATIONAL = re.compile(r"\+[1-9][0-9]{6,14}")
# The library would also read letters as keypad digits, and find a number within other text.
_DIGITS_AND_PUNCTUATION = re.compile(r"(?:tel:)?[().]*+(?P<plus>[+\uff0b]?)[\d()./]+", re.IGNORECASE)
# What phone networks send for a withheld number: a word, or the digits that spell it on a keypad.
_WITHHELD_WORD = (
    "(?:anonymous|restricted|blocked|unknown|unavailable|private|withheld"
    "|266696687|7378742833|2562533|8656696|86282452253)"
)
# By itself, or as the user in an address such as "Anonymous" <sip:anonymous@anonymous.invalid>.
_WITHHELD = re.compile(
    rf"(?:client:|tel:)?\+?{_WITHHELD_WORD}(?: caller| number)?"
    rf"|(?:.*<)?sips?:\+?{_WITHHELD_WORD}@.*|.*@anonymous\.invalid",
    re.IGNORECASE,
)
# Only with its plus is the user a phone number. Otherwise it is a name or an extension at that host.
_SIP_NUMBER = re.compile(r"(?:[^<]*<)?sips?:(?P<number>\+[0-9().-]+)@[^<]+", re.IGNORECASE)
# Some hosts leave out the plus. Up to ten digits are rather a national number, as in the US and India.
FEWEST_DIGITS_WITHOUT_PLUS = 11


def same_number(a: str | None, b: str | None) -> bool:
    """Says whether two numbers are one, however they are written. A withheld number equals no other."""
    if not (is_known_number(a) and is_known_number(b)):
        return False
    return _comparable(a or "") == _comparable(b or "")


def is_known_number(number: str | None) -> bool:
    """Says whether there is a number: it has digits other than 0, and does not stand for a withheld one."""
    compact = compact_number(number or "")
    digits = phonenumbers.normalize_digits_only(compact)
    return bool(digits.strip("0")) and not is_withheld(compact)


def is_withheld(caller: str) -> bool:
    return bool(_WITHHELD.fullmatch(caller.strip()))


def without_address(caller: str) -> str:
    """Gives the number in a caller such as sip:+14155550177@host, and any other caller as it is."""
    address = _SIP_NUMBER.fullmatch(caller.strip())
    if address is None:
        return caller
    return address["number"]


def callers_number(caller: str | None) -> str | None:
    """Writes a caller as + and digits. Gives None if the number is withheld, or its country is not told."""
    if caller is None or not is_known_number(caller):
        return None
    number = _comparable(caller)
    if not _INTERNATIONAL.fullmatch(number):
        return None
    # A plus that we added must lead to a real number, since texts may go to it.
    if number != compact_number(without_address(caller)) and not _exists(number.removeprefix("+")):
        return None
    return number


def compact_number(number: str) -> str:
    """Gives a number its normal form: + and digits, or only digits if it has no country code.

    Anything else, such as a number with an extension, loses only its spaces and dashes.
    """
    text = "".join(character for character in number if not _is_filler(character))
    written = _DIGITS_AND_PUNCTUATION.fullmatch(text)
    if written is None:
        return text
    digits = phonenumbers.normalize_digits_only(text)
    if written["plus"]:
        return _with_plus(text)
    if digits.startswith("00"):
        # What most countries dial for a plus.
        return _planned_form(digits.removeprefix("00")) or digits
    return digits


def international_number(text: str) -> str:
    """Writes a number as + and digits, or raises ValueError with the end of a sentence about it."""
    number = compact_number(text)
    if not _INTERNATIONAL.fullmatch(number):
        raise ValueError("must be a phone number with its country code, such as +14155550123.")
    return number


def number_to_dial(destination: str) -> str:
    """Writes a number as + and digits. Anything else, such as a SIP address, stays as it is."""
    try:
        return international_number(destination)
    except ValueError:
        return destination


def _comparable(number: str) -> str:
    compact = compact_number(without_address(number))
    if compact.isdigit() and len(compact) >= FEWEST_DIGITS_WITHOUT_PLUS:
        return _with_plus(compact)
    return compact


def _with_plus(text: str) -> str:
    digits = phonenumbers.normalize_digits_only(text.replace("(0)", ""))
    with_zero = phonenumbers.normalize_digits_only(text)
    # The 0 of +44 (0)20 is dialled only from within the country, but that of +39 (0)6 is part of the number.
    if with_zero != digits and _exists(with_zero) and not _exists(digits):
        digits = with_zero
    return _planned_form(digits) or f"+{digits}"


def _planned_form(digits: str) -> str | None:
    """Gives the E.164 form of digits that start with a country code, if they are as many as it has."""
    number = _parsed(digits)
    if number is None:
        return None
    length = phonenumbers.is_possible_number_with_reason(number)
    written = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    if length != phonenumbers.ValidationResult.IS_POSSIBLE or not _INTERNATIONAL.fullmatch(written):
        return None
    return written


def _exists(digits: str) -> bool:
    number = _parsed(digits)
    return number is not None and phonenumbers.is_valid_number(number)


def _parsed(digits: str) -> phonenumbers.PhoneNumber | None:
    try:
        return phonenumbers.parse(f"+{digits}")
    except phonenumbers.NumberParseException:
        return None


def _is_filler(character: str) -> bool:
    """Says whether it is a space, a dash, or an invisible mark that comes along when a number is pasted."""
    return character.isspace() or unicodedata.category(character) in ("Pd", "Cf")
