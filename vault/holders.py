"""Which keys each running server has, so that nothing is encrypted with a key that one of them lacks."""

import logging
import socket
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
    """Names the machine and file that this server reads its keys from. Blank for AIRSCRIPT_VAULT_KEYS."""
    if settings.VAULT_KEYS:
        return ""
    return f"{socket.gethostname()}:{settings.VAULT_KEY_FILE.resolve()}"


def signing_key_id() -> str:
    """Gives a fingerprint of Django's SECRET_KEY, for servers to compare."""
    return salted_hmac("airscript key id", "", algorithm="sha256").hexdigest()[:16]


def disagreements(holder: KeyHolder) -> list[str]:
    """Lists what goes wrong between that server and this one, as sentences for the operator."""
    found = []
    if holder.signing_key_id != signing_key_id():
        found.append(
            f"{holder.name} has another secret key than this server, so people will be signed out "
            "at random. Give every server the same AIRSCRIPT_SECRET_KEY."
        )
    if not _shares_vault_keys(holder):
        found.append(
            f"{holder.name} has other vault keys than this server, so one cannot read the secrets that "
            "the other saves. Give every server the same AIRSCRIPT_VAULT_KEYS."
        )
    return found


def _shares_vault_keys(holder: KeyHolder) -> bool:
    """Tells whether that server and this one can each read what the other saves."""
    if holder.key_file and holder.key_file == key_file_id():
        return True
    ours = [key.id for key in key_ring()]
    theirs = holder.key_ids
    return _can_read(reader=theirs, writer=ours) and _can_read(reader=ours, writer=theirs)


def _can_read(*, reader: list[str], writer: list[str]) -> bool:
    # A server encrypts with the first of its keys, and saves nothing if it has none.
    return not writer or writer[0] in reader


@contextmanager
def holding_keys(name: str) -> Iterator[None]:
    """Lists this server among the running ones, for as long as it keeps calling `report_keys`."""
    KeyHolder.objects.filter(seen_at__lt=Now() - SILENCE).delete()
    report_keys(name)
    try:
        yield
    finally:
        _withdraw(name)


def report_keys(name: str) -> None:
    report = {
        "key_ids": [key.id for key in key_ring()],
        "signing_key_id": signing_key_id(),
        "key_file": key_file_id(),
        "seen_at": Now(),
    }
    KeyHolder.objects.update_or_create(name=name, defaults=report)


def _withdraw(name: str) -> None:
    try:
        KeyHolder.objects.filter(name=name).delete()
    except Error as error:
        logger.warning("The database does not answer: %s", error)
    finally:
        connection.close()
