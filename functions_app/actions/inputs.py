"""Rules for the names and text that actions store."""

import re

from django.db.models import Model, QuerySet
from django.utils.text import slugify

from functions_app.actions.errors import Invalid
from functions_app.formats.service.agent_checks import SLUG
from functions_app.limits import limits, size_text

# NUL, which PostgreSQL refuses, and half a surrogate pair, which UTF-8 cannot encode.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def require_slug(slug: str) -> None:
    if not SLUG.fullmatch(slug):
        raise Invalid("A slug has up to 64 lower-case letters, digits, - and _, and starts with no - or _.")


def free_slug(name: str, taken: QuerySet[Model], *, fallback: str) -> str:
    """Makes a slug from the name, and numbers it if a row of `taken` has it: shop, shop-2, shop-3."""
    stem = slugify(name)[:56].strip("-_") or fallback
    slug = stem
    number = 1
    while taken.filter(slug=slug).exists():
        number += 1
        slug = f"{stem}-{number}"
    return slug


def storable_text(text: str, *, what: str, max_bytes: int | None = None) -> str:
    """Gives the text as it is, or raises Invalid if it cannot be stored. `what` names it in the refusal."""
    if UNSTORABLE.search(text):
        raise Invalid(f"{what} holds a character that is not text (NUL or half a surrogate pair).")
    max_bytes = max_bytes or limits().file_bytes
    if len(text.encode()) > max_bytes:
        raise Invalid(f"{what} is larger than the limit of {size_text(max_bytes)}.")
    return text


def one_line(text: str, *, what: str, max_length: int) -> str:
    """Gives the text with each run of white space as one space. Raises Invalid if it is blank or too long."""
    line = " ".join(storable_text(text, what=what).split())
    if not 0 < len(line) <= max_length:
        raise Invalid(f"{what} needs 1 to {max_length} characters.")
    return line


def note_text(note: str) -> str:
    """Gives a revision's note on one line. It may be blank."""
    if not note.strip():
        return ""
    return one_line(note, what="The note", max_length=500)
