"""The Functions pages: the list, the editor and a function's history. The globals use the same ones."""

from django.urls import register_converter
from django.urls.converters import SlugConverter


class NameConverter(SlugConverter):
    """Matches the name of a function, or of a library such as `lib.crm`, as `<any_kind:name>`."""

    regex = rf"(?:lib\.)?{SlugConverter.regex}"


register_converter(NameConverter, "any_kind")
