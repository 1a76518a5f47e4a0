"""Answering the question that a form asks before it erases a secret."""

import re
from html import unescape

from tests.support.cast import HTMX


def question(person, url, fields):
    response = person.post(url, fields, headers=HTMX)
    assert response.get("HX-Reselect") == "dialog", response.text
    return response.text


def answer_of(dialog):
    answer = {}
    for name, value in re.findall(r'name="(\w+)" value="([^"]*)"', dialog):
        answer.setdefault(name, []).append(unescape(value))
    return answer


def agree(person, url, fields):
    """Sends the form, and again with the answer yes."""
    return person.post(url, fields | answer_of(question(person, url, fields)))
