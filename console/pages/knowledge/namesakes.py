"""Asking whether a new document replaces one of its name. The question appears in the form, which stays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256

from functions_app.actions.knowledge import NewDocument
from functions_app.formats.documents.extraction import title_of_file
from functions_app.models import Document, Service
from functions_app.queries.documents import Namesakes, folded

KEEP = "keep"
MOST_OFFERED = 5


@dataclass
class Question:
    """What to do with one new document. knowledge/namesakes.html shows it."""

    name: str
    field: str
    # By the value of its radio button, which holds the revision: an answer counts only for what was seen.
    choices: dict[str, Document]
    chosen: str
    is_answered: bool
    # Whether the user had chosen a document that has since been edited or deleted.
    is_outdated: bool


class Questions:
    """The questions about the documents of one form, with the answers that came with it."""

    def __init__(self, service: Service, new: Sequence[NewDocument], answers: Mapping[str, object]) -> None:
        self._by_place: dict[int, Question] = {}
        namesakes = Namesakes(service)
        for place, entry in enumerate(new):
            found = namesakes.of(_names(entry))[:MOST_OFFERED]
            if found:
                self._by_place[place] = self._question(place, entry, found, answers)

    @property
    def all(self) -> list[Question]:
        return list(self._by_place.values())

    @property
    def are_answered(self) -> bool:
        return all(question.is_answered for question in self.all)

    def replaced_by(self, place: int) -> Document | None:
        question = self._by_place.get(place)
        if question is None:
            return None
        return question.choices.get(question.chosen)

    def _question(
        self, place: int, entry: NewDocument, found: list[Document], answers: Mapping[str, object]
    ) -> Question:
        name = _label(entry)
        # With the name, so that an answer does not pass to another file that was chosen afterwards.
        field = f"namesake-{place}-{sha256(name.encode()).hexdigest()[:8]}"
        choices = {f"{document.number}.{document.revision}": document for document in found}
        answer = str(answers.get(field, ""))
        if answer == KEEP or answer in choices:
            return Question(name, field, choices, answer, is_answered=True, is_outdated=False)
        taken = {question.chosen for question in self.all}
        likely = [value for value, old in choices.items() if _is_likely_the_same(entry, old)]
        suggested = next((value for value in likely if value not in taken), KEEP)
        return Question(name, field, choices, suggested, is_answered=False, is_outdated=bool(answer))


def _names(entry: NewDocument) -> list[str]:
    if not entry.file_name:
        return [entry.title]
    return [entry.title, entry.file_name, title_of_file(entry.file_name)]


def _is_file_with_a_title(entry: NewDocument) -> bool:
    return bool(entry.file_name) and entry.title != title_of_file(entry.file_name)


def _label(entry: NewDocument) -> str:
    if _is_file_with_a_title(entry):
        return f"{entry.title} ({entry.file_name})"
    return entry.file_name or entry.title


def _is_likely_the_same(entry: NewDocument, old: Document) -> bool:
    """Tells a corrected file from another of its name: every page of a site may be called index.md."""
    if not _is_file_with_a_title(entry):
        return True
    return folded(old.title) in map(folded, _names(entry))
