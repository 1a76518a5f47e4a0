"""Sending the notices that are due, and trying again later those that do not arrive.

Each recipient is served by a thread of its own, under a lease. So one that is dead holds up nobody else.
"""

import asyncio
import logging
import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import timedelta
from time import monotonic
from uuid import UUID

from django.db import Error, connection
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from functions_app.actions.leases import drop_lease, take_lease
from functions_app.actions.notices import OUTCOMES, Notice, as_event, as_mail
from functions_app.database import free_connection
from functions_app.models import Approval, Delivery, NoticeType, Recipient
from functions_app.outbound.http import HttpFailure
from functions_app.outbound.mail import MailFailure, build_mail, send_mail
from functions_app.outbound.webhooks import post_signed
from functions_app.queries.alerts import audience_of, link_origin

# The rests between tries. The last one repeats.
RETRY_SECONDS = (5, 10, 20, 40, 60, 120, 300, 600, 1800)
GIVE_UP_AFTER = timedelta(hours=24)
BETWEEN_APPROVAL_MAILS = timedelta(minutes=10)
# A sender starts no delivery after its turn, and each has ended before the lease does.
TURN_SECONDS = 15
MAIL_SECONDS = 30
LEASE_SECONDS = 60
MOST_SENDERS = 100
SENDER = "alert sender"
UNREADABLE = "The vault cannot decrypt the webhook's URL or signing secret. Enter the URL again."

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Parcel:
    """One mail or request, with all that sending it needs from the database."""

    # The recipient, and any other that leads to the same place and so shares this delivery.
    recipients: Sequence[Recipient] = field(repr=False)
    notices: Sequence[Notice]
    message_id: UUID


def send_due() -> None:
    """Starts a sender for each recipient for whom something is due, and does not wait for them."""
    senders = sum(thread.name == SENDER for thread in threading.enumerate())
    for recipient in Recipient.objects.filter(pk__in=_due().values("recipient")).order_by("last_at"):
        # Half of the places are kept for recipients that answer.
        if senders >= MOST_SENDERS or (recipient.last_error and senders >= MOST_SENDERS / 2):
            continue
        if take_lease(_lease(recipient.pk), seconds=LEASE_SECONDS):
            threading.Thread(target=_serve, args=[recipient.pk], name=SENDER, daemon=True).start()
            senders += 1


def give_up_on_old() -> None:
    old = Delivery.objects.filter(created_at__lt=timezone.now() - GIVE_UP_AFTER)
    if old.exists():
        count, _ = old.delete()
        logger.warning("Gave up on %d alerts and events that could not be delivered.", count)


async def attempt(parcel: Parcel) -> str:
    """Sends a parcel once, and gives why it did not arrive. That is blank if it did."""
    try:
        if parcel.recipients[0].is_webhook:
            await _post(parcel)
        else:
            await _mail(parcel)
    except (HttpFailure, MailFailure) as failure:
        return str(failure)
    except TimeoutError:
        return f"The mail server did not take the mail within {MAIL_SECONDS} s."
    return ""


def note_attempt(parcel: Parcel, error: str) -> None:
    """Keeps the outcome as the recipients' last, unless their URL has been replaced meanwhile."""
    ids = [recipient.pk for recipient in parcel.recipients]
    unchanged = Recipient.objects.filter(pk__in=ids, identity=parcel.recipients[0].identity)
    # A mail server's answer may hold anything.
    printable = "".join(filter(str.isprintable, " ".join(error.split())))
    unchanged.update(last_at=timezone.now(), last_type=parcel.notices[0].type, last_error=printable)


async def _post(parcel: Parcel) -> None:
    webhooks = [each for each in parcel.recipients if each.is_readable]
    if not webhooks:
        raise HttpFailure("refused", UNREADABLE)
    first = webhooks[0]
    secrets = [each.read_signing_secret() for each in webhooks]
    event = as_event(parcel.notices[0], link_origin(first.rule))
    await post_signed(first.read_url(), event, message_id=f"msg_{parcel.message_id.hex}", secrets=secrets)


async def _mail(parcel: Parcel) -> None:
    first = parcel.recipients[0]
    subject, body = as_mail(parcel.notices, link_origin(first.rule))
    async with asyncio.timeout(MAIL_SECONDS):
        await send_mail(build_mail(first.name, subject, body))


def _due() -> QuerySet[Delivery]:
    now = timezone.now()
    # By identity: a place that is in two rules may have its alert in one's queue, and more in the other's.
    earlier = Delivery.objects.filter(
        recipient__identity=OuterRef("recipient__identity"), topic=OuterRef("topic"), pk__lt=OuterRef("pk")
    )
    lately = now - BETWEEN_APPROVAL_MAILS
    too_soon = Q(type=NoticeType.APPROVAL_WAITING, recipient__approvals_mailed_at__gt=lately)
    return Delivery.objects.filter(~Exists(earlier), due_at__lte=now).exclude(too_soon)


def _serve(recipient_id: int) -> None:
    """Sends one recipient what is due, for one turn."""
    deadline = monotonic() + TURN_SECONDS
    try:
        # One loop for the turn, so that its requests share a connection.
        with closing(connection), asyncio.Runner() as runner:
            while monotonic() < deadline and _send_next(recipient_id, runner):
                pass
            drop_lease(_lease(recipient_id))
    except Error as error:
        logger.warning("Alerts will be sent once the database works: %s", str(error).partition("\n")[0])


def _send_next(recipient_id: int, runner: asyncio.Runner) -> bool:
    """Tries the most urgent delivery, and says whether to go on."""
    due = _due().filter(recipient=recipient_id).alias(can_wait=Q(type__in=OUTCOMES))
    first = due.select_related("recipient").order_by("can_wait", "tries", "pk").first()
    if first is None:
        return False
    deliveries: list[Delivery] = [first]
    if _is_approval_mail(first):
        deliveries = _still_waiting(recipient_id)
    parcel = _parcel(deliveries)
    if parcel is None:
        return True
    free_connection()
    error = runner.run(attempt(parcel))
    _settle(deliveries, parcel, error)
    return not error


def _is_approval_mail(delivery: Delivery) -> bool:
    return delivery.type == NoticeType.APPROVAL_WAITING and not delivery.recipient.is_webhook


def _still_waiting(recipient_id: int) -> list[Delivery]:
    """Gathers all the approvals that an address has yet to hear of, and drops those that are decided."""
    queued = Delivery.objects.filter(recipient=recipient_id, type=NoticeType.APPROVAL_WAITING)
    deliveries = list(queued.select_related("recipient").order_by("pk"))
    approvals = Approval.objects.filter(approval_id__in=[each.topic for each in deliveries])
    ids = approvals.filter(status=Approval.Status.WAITING).values_list("approval_id", flat=True)
    waiting = set(map(str, ids))
    queued.filter(pk__in=[each.pk for each in deliveries if each.topic not in waiting]).delete()
    return [each for each in deliveries if each.topic in waiting]


def _parcel(deliveries: Sequence[Delivery]) -> Parcel | None:
    """Gives None if there is nothing left to send, or nobody to send it to."""
    if not deliveries:
        return None
    first = deliveries[0]
    notices = [Notice(**each.notice) for each in deliveries]
    same_place = audience_of(notices[0].service_id).filter(identity=first.recipient.identity)
    recipients = list(same_place.select_related("rule", "url", "signing_secret"))
    if not recipients:
        return None
    return Parcel(recipients, notices, first.message_id)


def _settle(deliveries: Sequence[Delivery], parcel: Parcel, error: str) -> None:
    first = deliveries[0]
    rows = Delivery.objects.filter(pk__in=[each.pk for each in deliveries])
    note_attempt(parcel, error)
    if error:
        rest = RETRY_SECONDS[min(first.tries, len(RETRY_SECONDS) - 1)]
        rows.update(tries=first.tries + 1, due_at=timezone.now() + timedelta(seconds=rest))
        return
    rows.delete()
    if _is_approval_mail(first):
        Recipient.objects.filter(pk=first.recipient_id).update(approvals_mailed_at=timezone.now())


def _lease(recipient_id: int) -> str:
    return f"recipient/{recipient_id}"
