"""What a prompt can be called, and when two spellings mean the same one."""

import re
import unicodedata

PREFIX = "prompt."
# With the prefix, it fits the 64 characters of a stored name.
MOST_CHARACTERS = 56
# Windows keeps these for devices, whatever follows the dot.
_DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)[0-9]", re.IGNORECASE)


def tidy_name(typed: str) -> str:
    """Gives a name with single spaces, none at its edges, and its accents composed."""
    words = [word for word in typed.split(" ") if word]
    return unicodedata.normalize("NFC", " ".join(words))


def key_of(name: str) -> str:
    """Gives what all spellings of a name share, which is the key of its row."""
    return (PREFIX + tidy_name(name)).lower()


def is_spelled_as_a_name(text: str) -> bool:
    """Says whether the text has a letter or digit, and besides those only spaces, - and _."""
    return any(character.isalnum() for character in text) and all(map(_is_allowed, text))


def prompt_name_problem(name: str) -> str | None:
    """Says why no prompt can have this name, if so."""
    # In lower case, a letter may take two characters.
    if len(name.lower()) > MOST_CHARACTERS or not is_spelled_as_a_name(name):
        return (
            f"A prompt's name holds up to {MOST_CHARACTERS} letters, digits, spaces, - and _, "
            "with at least one letter or digit."
        )
    if name != tidy_name(name):
        return f'Write the name as "{tidy_name(name)}": with single spaces, and each accent in its letter.'
    if _DEVICE.fullmatch(name):
        return f"On Windows, no file can be called {name}.md. Choose another name."
    if name.lower() == "readme":
        return "A folder's prompts/README.md is no prompt. Choose another name."
    return None


def _is_allowed(character: str) -> bool:
    # Many scripts write their vowels as marks.
    is_mark = unicodedata.category(character).startswith("M")
    return character.isalpha() or character.isdecimal() or is_mark or character in " -_"
