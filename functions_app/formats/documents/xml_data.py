"""Reads XML as dicts, lists and text in the shape of xmltodict. It expands no entity and fetches nothing."""

import time
from collections.abc import Collection, Sized
from types import SimpleNamespace
from typing import Any, NoReturn
from xml.parsers import expat

import xmltodict

from functions_app.json_types import JsonObject
from functions_app.limits import limits

_SPACE = "\ufeff \t\r\n"
_NO_ENTITIES = "only &amp; &lt; &gt; &quot; &apos; and numbers such as &#160; are known"
_ADVICE = {
    expat.errors.XML_ERROR_UNDEFINED_ENTITY: f"undefined entity ({_NO_ENTITIES})",
    expat.errors.XML_ERROR_NO_ELEMENTS: "it ends before its elements are closed",
    expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT: "something follows its outermost element",
    expat.errors.XML_ERROR_INVALID_TOKEN: "a character is out of place, such as a bare & or <",
}


def most_values(text: str) -> int:
    """Gives a number that the elements and attributes cannot exceed, without parsing."""
    return text.count("<") - text.count("</") + text.count("=")


def read_xml(text: str, *, force_list: Collection[str], seconds: float) -> JsonObject:
    """Parses text, whatever encoding it declares. Raises ValueError, or TimeoutError after `seconds`.

    No message quotes the text, where a piece of a secret could not be redacted.
    """
    document = text.lstrip(_SPACE)
    if not document:
        raise ValueError("The XML is empty.")
    if not document.startswith("<"):
        raise ValueError("This is not XML: it does not start with <.")
    deadline = time.thread_time() + seconds

    def within_limits(path: Sized, key: str, value: Any) -> tuple[str, Any]:
        if len(path) > limits().nesting:
            raise ValueError(f"The XML is nested more than {limits().nesting} elements deep.")
        if time.thread_time() > deadline:
            raise TimeoutError
        return key, value

    parsers: Any = SimpleNamespace(ParserCreate=_guarded_parser)
    try:
        return xmltodict.parse(document, expat=parsers, force_list=force_list, postprocessor=within_limits)
    except expat.ExpatError as error:
        line = error.lineno + text.count("\n", 0, len(text) - len(document))
        cause = expat.ErrorString(error.code)
        raise ValueError(
            f"The XML cannot be read at line {line}, column {error.offset + 1}: {_ADVICE.get(cause, cause)}."
        ) from None


def _guarded_parser(encoding: str | None, namespace_separator: str | None) -> expat.XMLParserType:
    parser = expat.ParserCreate(encoding, namespace_separator)
    parser.StartDoctypeDeclHandler = _refuse_definitions
    # Where a DOCTYPE names an outside file, expat would drop an unknown entity without a word.
    parser.SkippedEntityHandler = _refuse_entity
    return parser


def _refuse_definitions(name: str, system: str | None, public: str | None, has_definitions: bool) -> None:
    """Refuses entities, and also attributes' defaults, which multiply a text just as well."""
    if has_definitions:
        raise ValueError("The XML's DOCTYPE has definitions of its own, in [ ], which are not allowed.")


def _refuse_entity(name: str, is_parameter: bool) -> NoReturn:
    raise ValueError(f"The XML uses an entity of its DOCTYPE, and {_NO_ENTITIES}.")
