"""Finding a service's documents."""

import unicodedata
from collections import Counter
from collections.abc import Collection

from django.db.models import BigIntegerField, Q, QuerySet
from django.db.models.functions import Coalesce

from functions_app.models import Document, Service

# `Document.number`, for queries.
NUMBER = Coalesce("first_id", "pk", output_field=BigIntegerField())


def documents_of(service: Service) -> QuerySet[Document]:
    """Gives the service's finished documents, newest first. A text is loaded only once it is used."""
    return service.documents.filter(characters__gt=0).defer("text").order_by(NUMBER.desc())


def numbered(number: int) -> Q:
    """Matches the rows that have this number, of which at most one is finished."""
    return Q(first_id=number) | Q(first_id=None, pk=number)


class Namesakes:
    """A service's documents by title and by file name, in any letter case."""

    def __init__(self, service: Service) -> None:
        self._by_name: dict[str, list[Document]] = {}
        for document in documents_of(service):
            for name in filter(None, {document.title, document.file_name}):
                self._by_name.setdefault(folded(name), []).append(document)

    def of(self, names: Collection[str]) -> list[Document]:
        """Gives those that have any of the names: by how many they have, by which, and the newest first."""
        found: Counter[Document] = Counter()
        for name in dict.fromkeys(map(folded, names)):
            found.update(self._by_name.get(name, []))
        return [document for document, _ in found.most_common()]


def folded(name: str) -> str:
    # A Mac's file names come with their accents as characters apart.
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()
