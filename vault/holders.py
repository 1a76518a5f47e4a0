"""Which keys each running server has, so that nothing is encrypted with a key that one of them lacks."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import Error, connection
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils.crypto import salted_hmac

from vault.keyring import key_ring
from vault.models import KeyHolder

REPORT_SECONDS = 10
# By the database's clock, so that the machines' own need not agree.
SILENCE = timedelta(seconds=3 * REPORT_SECONDS)

logger = logging.getLogger(__name__)


def running_holders() -> QuerySet[KeyHolder]:
    return KeyHolder.objects.filter(seen_at__gte=Now() - SILENCE)


def key_file_id() -> str:
    return "" if settings.VAULT_KEYS else f"{socket.gethostname()}:{settings.VAULT_KEY_FILE.resolve()}"


def signing_key_id() -> str:
    return salted_hmac("airscript key id", "", algorithm="sha256").hexdigest()[:16]


def disagreements(holder: KeyHolder) -> list[str]:
    """What goes wrong between that server and this one."""
    ours, theirs, found = [key.id for key in key_ring()], holder.key_ids, []
    if holder.signing_key_id != signing_key_id():
        found.append(
            f"{holder.name} has another secret key than this server, so people will be signed out "
            "at random. Give every server the same AIRSCRIPT_SECRET_KEY."
        )
    same_file = holder.key_file and holder.key_file == key_file_id()
    if not same_file and not (set(ours[:1]) <= set(theirs) and set(theirs[:1]) <= set(ours)):
        found.append(
            f"{holder.name} has other vault keys than this server, so one cannot read the secrets that "
            "the other saves. Give every server the same AIRSCRIPT_VAULT_KEYS."
        )
    return found


@contextmanager
def holding_keys(name: str) -> Iterator[None]:
    """Lists this server among the running ones."""
    stopped = threading.Event()
    reporter = threading.Thread(target=_keep_reporting, args=(name, stopped), name="keys", daemon=True)
    KeyHolder.objects.filter(seen_at__lt=Now() - SILENCE).delete()
    _report(name)
    reporter.start()
    try:
        yield
    finally:
        stopped.set()
        reporter.join()


def _keep_reporting(name: str, stopped: threading.Event) -> None:
    while not stopped.wait(REPORT_SECONDS):
        with _briefly_connected():
            _report(name)
    with _briefly_connected():
        KeyHolder.objects.filter(name=name).delete()


def _report(name: str) -> None:
    keys = {"key_ids": [key.id for key in key_ring()], "signing_key_id": signing_key_id()}
    KeyHolder.objects.update_or_create(
        name=name, defaults={**keys, "key_file": key_file_id(), "seen_at": Now()}
    )


@contextmanager
def _briefly_connected() -> Iterator[None]:
    try:
        yield
    except Error as error:
        logger.warning("The database does not answer: %s", error)
    finally:
        connection.close()
