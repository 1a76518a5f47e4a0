"""The Functions pages: the list, the editor and a function's history. The globals use the same ones."""

import re

from django.urls import register_converter
from django.urls.converters import SlugConverter

from functions_app.formats.function.kinds import PREFIXED_KINDS

_ANY_PREFIX = "|".join(re.escape(kind.prefix) for kind in PREFIXED_KINDS)


class NameConverter(SlugConverter):
    """Matches the name of a function, or of a library such as `lib.crm`, as `<any_kind:name>`."""

    regex = f"(?:{_ANY_PREFIX})?{SlugConverter.regex}"


register_converter(NameConverter, "any_kind")
