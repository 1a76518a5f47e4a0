"""What each server process does while search by meaning is on: load the model, and embed passages."""

import logging
import time
from collections import deque
from typing import TYPE_CHECKING, NamedTuple
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from functions_app.actions.leases import return_lease, take_lease
from functions_app.database import free_connection
from functions_app.embedding import ModelError, load_model
from functions_app.models import Passage, PassageVector, SearchByMeaning, Service
from functions_app.queries.search.meaning_state import loaded, unfinished_passages
from functions_app.queries.search.words import index_words

if TYPE_CHECKING:
    from functions_app.embedding.model import Model

# A service's turn ends after this time, or this many passages.
TURN_SECONDS, TURN_PASSAGES = 0.5, 100
LEASE_SECONDS = 30
DELETED_AT_ONCE = 500

logger = logging.getLogger(__name__)


class Turn(NamedTuple):
    """A service that may have passages without a vector."""

    service_id: int
    # The service's passages up to this id have been dealt with.
    after: int = 0


# Each service's stamp when it was last put in line. Whatever makes a document searchable replaces the stamp.
_stamps: dict[int, UUID] = {}
_line: deque[Turn] = deque()


def keep_up() -> bool:
    """Follows the switch, and gives one service a turn at embedding. Says whether more is waiting."""
    switch = SearchByMeaning.objects.first()
    if switch is None:
        _unload()
        return False
    if switch.attempt != loaded.attempt:
        _load(switch.attempt)
        return True
    if loaded.model is None:
        if not switch.error:
            _report_error(switch.attempt)
        return False
    if not switch.fingerprint:
        # Another process has begun to load, and may never finish.
        _report_model(SearchByMeaning.objects.filter(attempt=switch.attempt, fingerprint=""), loaded.model)
    try:
        return _embed_some(loaded.model)
    except ModelError as error:
        _fail(switch.attempt, error)
        return False


def _unload() -> None:
    if loaded.model:
        from functions_app.queries.search.vectors import forget_all

        forget_all()
    loaded.attempt, loaded.model, loaded.error = None, None, ""
    _stamps.clear()
    _line.clear()


def _load(attempt: UUID) -> None:
    _unload()
    switch = SearchByMeaning.objects.filter(attempt=attempt)
    # After a restart, what it says is out of date. A process that has loaded, or failed, says so again.
    switch.update(model=settings.EMBEDDING_MODEL, fingerprint="", error="")
    free_connection()
    try:
        model = load_model(settings.EMBEDDING_MODEL, settings.MODELS_DIR)
    except ModelError as error:
        _fail(attempt, error)
        return
    _delete_other_models_vectors(model)
    loaded.attempt, loaded.model = attempt, model
    _report_model(switch, model)


def _report_model(switch: QuerySet[SearchByMeaning], model: "Model") -> None:
    switch.update(model=settings.EMBEDDING_MODEL, fingerprint=model.fingerprint, error="")


def _fail(attempt: UUID, error: ModelError) -> None:
    logger.warning("Searches go by words alone. %s", error)
    loaded.attempt, loaded.model, loaded.error = attempt, None, str(error)
    _report_error(attempt)


def _report_error(attempt: UUID) -> None:
    switch = SearchByMeaning.objects.filter(attempt=attempt)
    switch.update(model=settings.EMBEDDING_MODEL, error=loaded.error)


def _delete_other_models_vectors(model: "Model") -> None:
    """Runs only on loading, so servers that are set to different models do not undo each other for ever."""
    others = PassageVector.objects.exclude(fingerprint=model.fingerprint)
    if not others.exists():
        return
    while ids := list(others.values_list("pk", flat=True)[:DELETED_AT_ONCE]):
        started = time.monotonic()
        PassageVector.objects.filter(pk__in=ids).delete()
        # SQLite's writers do not queue, they try again now and then.
        time.sleep(time.monotonic() - started)
    # Any server that still has the other model must notice its loss.
    Service.objects.update(stamp=uuid4())


def _embed_some(model: "Model") -> bool:
    _line_up_changed_services()
    if not _line:
        return False
    job = f"embed with {model.fingerprint}"
    holder = take_lease(job, seconds=LEASE_SECONDS)
    if holder is None:
        return False
    started = time.monotonic()
    try:
        last_id = _take_turn(model, _line[0])
    finally:
        # Other processes rest too, so that all of them together use half of one core.
        return_lease(job, holder, due_in=min(time.monotonic() - started, TURN_SECONDS))
    turn = _line.popleft()
    if last_id is not None:
        _line.append(Turn(turn.service_id, after=last_id))
    return bool(_line)


def _line_up_changed_services() -> None:
    for service_id, stamp in Service.objects.values_list("pk", "stamp"):
        if _stamps.get(service_id) == stamp:
            continue
        _stamps[service_id] = stamp
        # From its first passage again, since a document that was unfinished may have been passed over.
        ids_in_line = [turn.service_id for turn in _line]
        if service_id in ids_in_line:
            _line[ids_in_line.index(service_id)] = Turn(service_id)
        else:
            _line.append(Turn(service_id))


def _take_turn(model: "Model", turn: Turn) -> int | None:
    """Embeds the service's next few passages, and gives the id of the last. None if it had none left."""
    has_vector = Exists(PassageVector.objects.filter(passage=OuterRef("pk"), fingerprint=model.fingerprint))
    waiting = Passage.objects.filter(~has_vector, service_id=turn.service_id, pk__gt=turn.after)
    finished = waiting.exclude(pk__in=unfinished_passages(turn.service_id))
    passages = list(finished.values_list("pk", "document__title", "text", "heading_words")[:TURN_PASSAGES])
    if not passages:
        return None
    free_connection()
    deadline = time.monotonic() + TURN_SECONDS
    vectors = {}
    for id, title, text, heading_words in passages:
        vectors[id] = _vectors_of(model, title, text, heading_words)
        if time.monotonic() > deadline:
            break
    _store(turn.service_id, model.fingerprint, vectors)
    return max(vectors)


def _vectors_of(model: "Model", title: str, text: str, heading_words: str) -> bytes:
    from functions_app.queries.search.vectors import packed

    # A passage's first line is its heading, if it has one.
    first_line = text.partition("\n")[0]
    words = set(index_words(first_line).split())
    if words and words.issubset(heading_words.split()):
        return packed(model.passage(first_line), model.passage(text))
    return packed(model.passage(title), model.passage(f"{title}\n{text}"))


def _store(service_id: int, fingerprint: str, vectors: dict[int, bytes]) -> None:
    """Stores the vectors of those passages that have not been deleted meanwhile."""
    with transaction.atomic():
        still_there = Passage.objects.filter(pk__in=vectors).select_for_update(skip_locked=True)
        rows = [
            PassageVector(passage_id=id, service_id=service_id, fingerprint=fingerprint, numbers=vectors[id])
            for id in still_there.values_list("pk", flat=True)
        ]
        PassageVector.objects.bulk_create(rows, ignore_conflicts=True)
