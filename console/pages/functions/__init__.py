"""The Functions pages: the list, the editor and a function's history. The globals use the same ones."""

import re

from django.urls import register_converter
from django.urls.converters import SlugConverter

from functions_app.formats.function.kinds import LIBRARY


class NameConverter(SlugConverter):
    """Matches the name of a function, or of a library such as `lib.crm`, as `<any_kind:name>`.

    Such a route can serve prompts too: see `for_prompts` in console/pages/prompts.
    """

    regex = f"(?:{re.escape(LIBRARY.prefix)})?{SlugConverter.regex}"


register_converter(NameConverter, "any_kind")
