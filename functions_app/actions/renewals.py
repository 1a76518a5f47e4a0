"""Renewing an access token once for all servers, under a lease. It blocks, so it needs its own thread."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from typing import TypeVar
from uuid import UUID

from django.db import Error, connection, transaction
from django.utils import timezone

from functions_app.actions import announcements
from functions_app.actions.leases import holds_lease, return_lease, take_lease
from functions_app.actions.sign_in_rows import locked_sign_in, put_secrets
from functions_app.models import SignIn, Variable
from functions_app.oauth.secrets import AccessToken, SignInSecrets
from functions_app.oauth.token_replies import TokenFailure, Tokens
from functions_app.oauth.token_requests import REQUEST_SECONDS, renew
from functions_app.outbound.locks import Lock
from functions_app.queries.sign_ins import secrets_of, why_unusable
from functions_app.runtime.sign_ins import KnownToken, TokenSlot
from vault.store import VaultError

T = TypeVar("T")

# A holder that has not finished by then is taken for dead.
LEASE_SECONDS = REQUEST_SECONDS + 10
POLL_SECONDS = 0.1
# The rest after a passing failure doubles with each one in a row, unless the provider names its own.
FIRST_REST_SECONDS = 1
LONGEST_REST_SECONDS = 60
LONGEST_RETRY_AFTER = 300
# How long tokens that cannot be stored are kept trying.
STORING_SECONDS = 3600
CHANGED = "An admin changed it meanwhile."
ENDED = "Its access token has expired, and the provider gave no refresh token."
UNREADABLE = "cannot be decrypted with this server's vault key. An admin must bring the key back."

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Wish:
    """What is wanted of a sign-in. Calls with equal wishes share one outcome."""

    slot: TokenSlot
    # The lock under which the token will be used.
    lock: Lock
    # A token that should be replaced, however fresh it is.
    rejected: str = field(default="", repr=False)
    may_renew: bool = True
    # Whether to ask the provider even after a refusal or a recent failure, as an admin's test does.
    insists: bool = False


@dataclass(frozen=True)
class Outcome:
    """A token, or sentences that say why there is none."""

    token: KnownToken | None = None
    problem: str = ""
    # Whether only an admin can mend the problem.
    is_final: bool = False


@dataclass(frozen=True)
class _Stored:
    """A sign-in as it was read at one moment."""

    variable: Variable
    sign_in: SignIn
    secrets: SignInSecrets


def obtain(wish: Wish) -> Outcome:
    """Gives the stored token if that will do, and otherwise renews it or waits for whoever does."""
    while True:
        found = _briefly(partial(_look, wish))
        if isinstance(found, Outcome):
            return found
        job = found.sign_in.vault_owner
        holder = _briefly(partial(take_lease, job, seconds=LEASE_SECONDS))
        if holder is None:
            time.sleep(POLL_SECONDS)
            continue
        try:
            outcome = _renew(wish, holder)
        finally:
            # If this fails, the lease runs out by itself.
            with suppress(Error):
                _briefly(partial(return_lease, job, holder, due_in=0))
        if outcome:
            return outcome
        wish = replace(wish, insists=False)


def _briefly(work: Callable[[], T]) -> T:
    """Runs `work` and lets go of its connection, so that none is held while waiting."""
    try:
        return work()
    finally:
        connection.close()


def _look(wish: Wish) -> Outcome | _Stored:
    """Gives the wish's outcome if the provider need not be asked, and otherwise the sign-in to renew."""
    variables = Variable.objects.select_related("agent", "sign_in__secret")
    variable = variables.filter(sign_in=wish.slot.id).first()
    if variable is None or variable.sign_in is None or not _may_have(wish, variable, variable.sign_in):
        return Outcome(problem=CHANGED)
    try:
        stored = _Stored(variable, variable.sign_in, secrets_of(variable.sign_in))
    except VaultError:
        return Outcome(problem=f"The sign-in {variable.name} {UNREADABLE}", is_final=True)
    return _settled(wish, stored) or stored


def _may_have(wish: Wish, variable: Variable, sign_in: SignIn) -> bool:
    """Keeps the tokens of new secrets from a call that still goes by an old lock with other hosts."""
    if sign_in.version == wish.slot.version:
        return True
    return variable.lock is not None and variable.lock.covers(wish.lock)


def _settled(wish: Wish, stored: _Stored) -> Outcome | None:
    sign_in = stored.sign_in
    token = stored.secrets.access_token
    can_renew = stored.secrets.can_renew(sign_in.settings)
    if wish.insists and can_renew:
        return None
    if not sign_in.is_connected:
        return Outcome(problem=why_unusable(stored.variable, sign_in), is_final=True)
    is_good = token is not None and not token.is_expired
    if token and is_good and not (can_renew and _wants_another(wish, token)):
        return Outcome(KnownToken.of(token))
    if sign_in.retry_at is None or sign_in.retry_at <= timezone.now():
        return None
    if token and is_good and token.value != wish.rejected:
        return Outcome(KnownToken.of(token))
    return Outcome(problem=sign_in.problem)


def _wants_another(wish: Wish, token: AccessToken) -> bool:
    return token.is_due or (token.value == wish.rejected and wish.may_renew)


def _renew(wish: Wish, holder: UUID) -> Outcome | None:
    """Asks the provider and stores its answer. None means that what is stored now has the outcome."""
    # The last holder may have finished between the first look and the taking of the lease.
    stored = _briefly(partial(_look, wish))
    if isinstance(stored, Outcome):
        return stored
    try:
        tokens = _ask(stored)
    except TokenFailure as failure:
        if failure.refresh_token:
            _keep_trying(partial(_store_tokens, stored, None, failure.refresh_token))
        _briefly(partial(_store_failure, stored, failure, holder))
        if failure.is_refusal:
            return None
        return _after_passing_failure(wish, stored, failure)
    if _keep_trying(partial(_store_tokens, stored, tokens.access_token, tokens.refresh_token)):
        return Outcome(KnownToken.of(tokens.access_token, fetched_here=True))
    return None


def _ask(stored: _Stored) -> Tokens:
    settings = stored.sign_in.settings
    if not stored.secrets.can_renew(settings):
        raise TokenFailure(ENDED, is_refusal=True)
    return asyncio.run(renew(settings, stored.secrets))


def _after_passing_failure(wish: Wish, stored: _Stored, failure: TokenFailure) -> Outcome:
    token = stored.secrets.access_token
    if token is None or token.is_expired or token.value == wish.rejected or wish.insists:
        return Outcome(problem=str(failure))
    return Outcome(KnownToken.of(token))


def _keep_trying(store: Callable[[], T]) -> T:
    """Runs `store` until it works. The provider may accept no refresh token but the one that it carries."""
    deadline = time.monotonic() + STORING_SECONDS
    pause = POLL_SECONDS
    while True:
        try:
            return _briefly(store)
        except (Error, VaultError):
            if time.monotonic() > deadline:
                raise
        time.sleep(pause)
        pause = min(2 * pause, 1)


@transaction.atomic
def _store_tokens(before: _Stored, token: AccessToken | None, refresh_token: str) -> bool:
    """Commits both tokens together, and says whether the access token is the sign-in's now.

    It needs no lease: tokens that come late still beat the refusal that the next holder got.
    """
    sign_in = locked_sign_in(before.sign_in.pk)
    if sign_in is None:
        return False
    secrets = secrets_of(sign_in)
    if secrets.refresh_token != before.secrets.refresh_token:
        return False
    # An answer without one leaves the old one good. Only a sign-in that was connected by a user needs any.
    if refresh_token and secrets.refresh_token:
        secrets = replace(secrets, refresh_token=refresh_token)
    is_current = token is not None and sign_in.version == before.sign_in.version
    if is_current:
        secrets = replace(secrets, access_token=token)
        sign_in.status, sign_in.renewed_at = SignIn.Status.CONNECTED, timezone.now()
        sign_in.problem, sign_in.failures, sign_in.retry_at = "", 0, None
    put_secrets(sign_in, secrets)
    sign_in.save()
    return is_current


@transaction.atomic
def _store_failure(before: _Stored, failure: TokenFailure, holder: UUID) -> None:
    """Notes a failure, unless it may come of a race with an admin or another holder. It erases nothing."""
    sign_in = locked_sign_in(before.sign_in.pk)
    if sign_in is None or not holds_lease(sign_in.vault_owner, holder):
        return
    if (sign_in.version, sign_in.renewed_at) != (before.sign_in.version, before.sign_in.renewed_at):
        return
    if failure.is_refusal:
        if sign_in.status != SignIn.Status.NEEDS_RECONNECT:
            announcements.sign_in_refused(before.variable)
        sign_in.status, sign_in.problem = SignIn.Status.NEEDS_RECONNECT, str(failure)
    elif sign_in.is_connected:
        sign_in.problem = str(failure)
        sign_in.retry_at = timezone.now() + _rest(sign_in.failures, failure)
        sign_in.failures += 1
    sign_in.save()
    logger.warning("The sign-in %s (%s) was not renewed. %s", before.variable.name, sign_in.pk, failure)


def _rest(earlier_failures: int, failure: TokenFailure) -> timedelta:
    own = min(FIRST_REST_SECONDS * 2**earlier_failures, LONGEST_REST_SECONDS)
    return timedelta(seconds=max(own, min(failure.retry_after, LONGEST_RETRY_AFTER)))
