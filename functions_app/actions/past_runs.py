"""Masking a value that has become a secret, wherever earlier calls left it.

The request that made it a secret starts the work, and housekeeping finishes it. Until then the value waits in
the vault together with how far the work has got, so that a restart loses neither.
"""

import json
import logging
import time
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from uuid import uuid4

from django.db import transaction
from django.db.models import Q

from functions_app.actions.past_rows import TABLES, Sought, mask_rows
from functions_app.actions.retries import GRACE_SECONDS
from functions_app.limits import limits
from functions_app.models import Run, Service, Variable
from vault.keyring import key_ring
from vault.models import Secret
from vault.status import secrets_without_key
from vault.store import VaultError, discard, reveal, store

logger = logging.getLogger(__name__)

VAULT_OWNER = "masking"
# How long the admin's request works at it, and how long each of housekeeping's turns.
FIRST_SECONDS = 3
PIECE_SECONDS = 0.2
# Few, since a run can hold megabytes.
BATCH_ROWS = 50
_PENDING = Q(owner__startswith=f"{VAULT_OWNER}/")


@dataclass
class _Masking:
    """A value that is being masked, and how far that has got."""

    owner: str
    # None for all services.
    service_id: int | None
    name: str
    value: str = field(repr=False)
    # The Unix time at which it became a secret.
    began_at: float
    # How many tables it has been through in all rounds, and the id of the last row looked at in the next.
    step: int = 0
    last_id: int | None = None
    # The second finds what the calls that were under way have left since. A third is for background calls.
    rounds: int = 2

    @property
    def is_in_first_round(self) -> bool:
        return self.step < len(TABLES)

    @property
    def is_done(self) -> bool:
        return self.step == self.rounds * len(TABLES)

    @property
    def is_due(self) -> bool:
        if self.is_in_first_round:
            return True
        # By then, all calls that still took the value for plain have ended.
        calls_end_at = self.began_at + limits().call_seconds + GRACE_SECONDS
        if self.step >= 2 * len(TABLES):
            calls_end_at += limits().background_seconds
        return not self.is_done and time.time() >= calls_end_at

    def has_call_in_background(self) -> bool:
        """Says whether a call that may have taken the value for plain is still running."""
        services = Service.objects.all()
        if self.service_id is not None:
            services = services.filter(pk=self.service_id)
        # A call can wait for its turn between reading its variables and starting.
        latest_start = datetime.fromtimestamp(self.began_at + GRACE_SECONDS, UTC)
        running = Run.objects.filter(service__in=services, outcome=Run.Outcome.RUNNING)
        return running.filter(started_at__lte=latest_start).exists()

    def is_needless(self) -> bool:
        """Says whether its service is gone, or a later round would mask a value that is plain again."""
        began_at = datetime.fromtimestamp(self.began_at, UTC)
        plain_again = Variable.objects.filter(name=self.name, value=self.value, set_at__gt=began_at)
        if self.service_id is not None:
            if not Service.objects.filter(pk=self.service_id).exists():
                return True
            plain_again = plain_again.filter(Q(service=self.service_id) | Q(agent__service=self.service_id))
        return not self.is_in_first_round and plain_again.exists()

    def save(self) -> None:
        if self.is_done:
            discard(self.owner)
        else:
            store(self.owner, json.dumps(asdict(self)))


def mask_in_stored_runs(scope: Service | None, *, name: str, value: str) -> None:
    """Masks the value in all that the service's calls have left, once the open transaction has committed.

    Without a service, it goes through all of them.
    """
    if not value.strip():
        return
    service_id = scope.pk if scope else None
    masking = _Masking(f"{VAULT_OWNER}/{uuid4()}", service_id, name, value, began_at=time.time())
    masking.save()
    # From now, so that a form with many such values takes no longer than one with a single value.
    deadline = time.monotonic() + FIRST_SECONDS
    # Robust, since the change has been made by then, and housekeeping tries again.
    transaction.on_commit(lambda: _work_at(masking, deadline), robust=True)


def go_on_masking() -> bool:
    """Does a piece of the masking that is due, and says whether there was any."""
    for secret in Secret.objects.filter(_PENDING).order_by("pk"):
        try:
            masking = _Masking(**json.loads(reveal(secret.owner, secret)))
        except VaultError:
            _give_up_if_key_is_gone(secret)
            continue
        if masking.is_needless():
            discard(masking.owner)
        elif masking.is_due:
            _work_at(masking, time.monotonic() + PIECE_SECONDS)
            return True
    return False


def _give_up_if_key_is_gone(unreadable: Secret) -> None:
    """Drops a masking once no other value waits for a lost key, since nobody can enter this one again."""
    if key_ring() and not secrets_without_key().exclude(_PENDING).exists():
        discard(unreadable.owner)
        logger.warning("A value that became a secret cannot be decrypted, so earlier runs may still show it.")


def _work_at(masking: _Masking, deadline: float) -> None:
    sought = Sought(masking.name, masking.value)
    while masking.is_due and time.monotonic() < deadline:
        started = time.monotonic()
        _mask_batch(masking, sought)
        # Calls need the interpreter too, and on SQLite the write lock.
        time.sleep((time.monotonic() - started) / 2)
    masking.save()


def _mask_batch(masking: _Masking, sought: Sought) -> None:
    starts_second_round = masking.step == len(TABLES) and masking.last_id is None
    if starts_second_round and masking.has_call_in_background():
        masking.rounds = 3
    table = TABLES[masking.step % len(TABLES)]
    rows = table.ids_below(masking.last_id, limit=BATCH_ROWS)
    mask_rows(table, [id for id, service_id in rows if masking.service_id in (None, service_id)], sought)
    if len(rows) == BATCH_ROWS:
        masking.last_id = rows[-1][0]
    else:
        masking.step += 1
        masking.last_id = None
