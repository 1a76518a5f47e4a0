"""How search by meaning stands: the model that this process has loaded, and how far embedding has come."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db.models import Q, QuerySet

from functions_app.models import Document, Passage, PassageVector, SearchByMeaning

if TYPE_CHECKING:
    from functions_app.embedding.model import Model

State = Literal["off", "loading", "embedding", "ready", "failed"]


@dataclass
class Loaded:
    """What came of this process's last try to load its model. Only actions/embedding.py changes it."""

    attempt: UUID | None = None
    model: "Model | None" = None
    error: str = ""


loaded = Loaded()


class Status(NamedTuple):
    state: State
    model: str
    error: str = ""
    embedded: int = 0
    passages: int = 0

    @property
    def is_under_way(self) -> bool:
        return self.state in ("loading", "embedding")


def model_in_use() -> "Model | None":
    """Gives the model if this process has it and the switch is still on."""
    model = loaded.model
    if model is None or not SearchByMeaning.objects.exists():
        return None
    return model


def status(service_id: int | None = None) -> Status:
    """Says how it stands for one service, or for all."""
    switch = SearchByMeaning.objects.first()
    if switch is None:
        return Status("off", settings.EMBEDDING_MODEL)
    model = switch.model or settings.EMBEDDING_MODEL
    if switch.error:
        return Status("failed", model, switch.error)
    if not switch.fingerprint:
        return Status("loading", model)
    vectors = PassageVector.objects.filter(_of(service_id), fingerprint=switch.fingerprint)
    unfinished = unfinished_passages(service_id)
    embedded = vectors.exclude(passage__in=unfinished).count()
    # Two counts, since each can be read from an index.
    total = Passage.objects.filter(_of(service_id)).count() - unfinished.count()
    if embedded < total:
        return Status("embedding", model, embedded=embedded, passages=total)
    return Status("ready", model, embedded=total, passages=total)


def unfinished_passages(service_id: int | None) -> QuerySet[Passage]:
    """Gives the passages that are on their way in or out, which no search may find."""
    documents = Document.objects.filter(_of(service_id), characters=0)
    return Passage.objects.filter(document__in=documents).order_by()


def _of(service_id: int | None) -> Q:
    if service_id is None:
        return Q()
    return Q(service_id=service_id)
