"""What recipients are told: a notice, its place in their queues, and its form as a mail or as JSON.

A notice holds names, ids and our own words. It never holds what a caller, a model or a function wrote.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from urllib.parse import urlencode

from django.utils import timezone

from functions_app.json_types import Json, JsonObject
from functions_app.models import Delivery, NoticeType, Recipient, Service
from functions_app.outbound.webhooks import slack_text, unlinkable
from functions_app.queries.alerts import each_once

MOST_IN_A_MAIL = 20

# These go to webhooks alone.
OUTCOMES = (NoticeType.APPROVAL_ENDED, NoticeType.BACKGROUND_ENDED)


@dataclass(frozen=True)
class Notice:
    type: str
    service_id: int | None
    # The service's name, or "Platform".
    place: str
    # A sentence without its full stop, which is also the mail's subject, and those that follow it.
    headline: str
    detail: str
    # Of the page to link to.
    path: str
    # What the webhook's JSON has beside the text.
    facts: JsonObject
    at: str = field(default_factory=lambda: timezone.now().isoformat())

    @property
    def sentences(self) -> str:
        return f"{self.headline}. {self.detail}".strip()


def new_notice(
    type: NoticeType, scope: Service | None, headline: str, detail: str = "", *, page: str, **facts: Json
) -> Notice:
    """Builds a notice about a service or the platform. `page` is a path below theirs."""
    if scope is None:
        facts = {"service": None, **facts}
        return Notice(type, None, "Platform", headline, detail, f"/platform/{page}", facts)
    # A mail's subject can hold no control character, and mail programs decode what starts with =?.
    place = "".join(filter(str.isprintable, scope.label)).replace("=?", "= ?")
    facts = {"service": scope.slug, **facts}
    return Notice(type, scope.pk, place, headline, detail, f"/s/{scope.slug}/{page}", facts)


def runs_page(function: str) -> str:
    return f"runs/?{urlencode({'function': function})}"


def queue(notice: Notice, recipients: Iterable[Recipient], *, topic: str) -> None:
    """Leaves the notice for housekeeping to send, once to each place."""
    deliveries = [
        Delivery(recipient=recipient, type=notice.type, topic=topic, notice=asdict(notice))
        for recipient in each_once(recipients)
    ]
    Delivery.objects.bulk_create(deliveries)


def as_event(notice: Notice, origin: str) -> JsonObject:
    url = origin + notice.path
    text = slack_text(f"{unlinkable(notice.place)}: {notice.sentences}\n{url}")
    event = {"type": notice.type, "text": text, "timestamp": notice.at, "url": url, **notice.facts}
    # Slack would otherwise take the * and _ in a name for bold and italics.
    return {**event, "mrkdwn": False}


def as_mail(notices: Sequence[Notice], origin: str) -> tuple[str, str]:
    """Gives the subject and the body. Only waiting approvals come several to a mail."""
    subject = f"{notices[0].place}: {notices[0].headline}"
    if len(notices) > 1:
        subject = f"{len(notices):,} approvals are waiting"
    parts = [f"{each.place}: {each.sentences}\n{origin}{each.path}" for each in notices[:MOST_IN_A_MAIL]]
    if len(notices) > MOST_IN_A_MAIL:
        parts.append(f"And {len(notices) - MOST_IN_A_MAIL:,} more.")
    parts.append("You get this because your address is under Alerts in AirScript Console.\n")
    return subject, "\n\n".join(parts)
