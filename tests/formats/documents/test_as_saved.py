"""Knowledge documents, uploaded or pasted, and then searched."""

import unicodedata

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from functions_app.models import Document
from functions_app.queries.search import search
from tests.support.ways_of_saving import every_way

MARKDOWN = """\
# Café

## Horaires

  Ouvert à Zürich dès 9 h.

## Retours

Remboursé en cinq jours.
"""
HTML = """\
<h1>Café</h1>
<h2>Horaires</h2>
  <p>Ouvert à Zürich
    dès 9 h.</p>
<h2>Retours</h2>
  <p>Remboursé en cinq jours.</p>
"""


def upload(cast, name, data):
    return cast.editor.send("/knowledge/upload/", uploads=[SimpleUploadedFile(name, data)]).text


def found(cast, query):
    """The words of each passage that a search finds."""
    return [each["text"].split() for each in search(cast.editor.actor.service.pk, query)]


@every_way
def test_a_document_gives_the_same_passages_however_it_was_saved(cast, saved):
    upload(cast, "a.md", MARKDOWN.encode())
    [hours], [returns] = found(cast, "Zürich"), found(cast, "remboursé")
    assert "Horaires" in hours and "Horaires" not in returns and "#" not in hours

    upload(cast, "b.md", saved(MARKDOWN).encode())
    upload(cast, "c.html", saved(HTML).encode())
    cast.editor.send("/knowledge/paste/", title="d", text=saved(MARKDOWN))
    assert (found(cast, "Zürich"), found(cast, "remboursé")) == ([hours] * 4, [returns] * 4)


def test_accents_are_found_however_they_are_composed(cast):
    upload(cast, "a.txt", unicodedata.normalize("NFD", MARKDOWN).encode())
    assert len(found(cast, "Zürich")) == len(found(cast, "zurich")) == 1


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("name", ["a.txt", "a.html"])
def test_another_encoding_is_named(cast, name, encoding):
    assert "not UTF-8" in upload(cast, name, HTML.encode(encoding)) and not Document.objects.exists()
