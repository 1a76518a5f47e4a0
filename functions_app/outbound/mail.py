"""Mail from functions and from the console: what may be sent, and a send that can be called off."""

import asyncio
import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from email.headerregistry import Address
from email.utils import formatdate
from typing import TYPE_CHECKING

from functions_app.limits import SettingError
from functions_app.outbound.mail_server import SMTP_BACKEND, TIMEOUT_SECONDS, mail_url, read_mail_server

# Django is imported late, so that commands which send no mail do not load it.
if TYPE_CHECKING:
    from django.core.mail import EmailMessage

MAX_RECIPIENTS = 50
MAX_SUBJECT = 998

_MAX_ADDRESS = 320
_UNSENDABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")
# One entry of a list with commas or semicolons. Those within quotes do not end it.
_LISTED = re.compile(r'(?:"[^"]*"|[^,;])+')
_NAMED = re.compile(r'(?:"(?P<quoted_name>[^"]*)"\s*|(?P<name>[^"<>@]*))<(?P<mailbox>[^<>]*)>')
_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_MAILBOX = re.compile(rf"(?P<user>{_ATOM}(?:\.{_ATOM})*)@(?P<domain>[\w-]{{1,63}}(?:\.[\w-]{{1,63}})*)")

# Threads of its own, so that a dead mail server cannot use up those that look up host names.
_threads = ThreadPoolExecutor(32, thread_name_prefix="mail")


@dataclass(frozen=True)
class Mail:
    to: tuple[str, ...]
    subject: str
    body: str
    html: bool
    reply_to: str | None


class MailFailure(Exception):
    """A mail that the server did not confirm. Its text is a sentence for an admin."""

    def __init__(self, message: str, *, may_have_arrived: bool = False) -> None:
        super().__init__(message)
        # Whether the server may have taken the mail all the same.
        self.may_have_arrived = may_have_arrived


def build_mail(
    to: object, subject: object, body: object, *, html: object = False, reply_to: object = None
) -> Mail:
    """Checks the parts of a mail, as a function gave them. Raises MailFailure."""
    subject_line = _line("subject", subject)
    if len(subject_line) > MAX_SUBJECT:
        raise MailFailure(f"The mail's subject is longer than {MAX_SUBJECT} characters. Shorten it.")
    reply_address = None
    if reply_to:
        reply_address = _address(_line("reply_to", reply_to))
    return Mail(_recipients(to), subject_line, _text("body", body), bool(html), reply_address)


def _text(part: str, value: object) -> str:
    if not isinstance(value, str):
        raise MailFailure(f"The mail's {part} must be text, not {type(value).__name__}.")
    return value.encode(errors="replace").decode()


def _line(part: str, value: object) -> str:
    text = _text(part, value)
    if _UNSENDABLE.search(text):
        raise MailFailure(f"The mail's {part} holds a newline or a control character. Remove it.")
    return text.strip()


def _recipients(to: object) -> tuple[str, ...]:
    entries = _listed_entries(to)
    if not entries:
        raise MailFailure("The mail has no recipient. The variable that holds the address may be empty.")
    if len(entries) > MAX_RECIPIENTS:
        raise MailFailure(f"A mail can go to at most {MAX_RECIPIENTS} recipients, not {len(entries)}.")
    return tuple(map(_address, entries))


def _listed_entries(to: object) -> list[str]:
    """Splits one text, or each of a list, into its entries, without blanks and repeats."""
    if not isinstance(to, list | tuple):
        to = [to or ""]
    entries: list[str] = []
    for item in to:
        line = _line("recipient", item)
        entries += [entry.strip() for entry in _LISTED.findall(line)]
    return [entry for entry in dict.fromkeys(entries) if entry]


def _address(text: str) -> str:
    """Checks `name@example.com` or `Name <name@example.com>`, and gives it as a header would hold it."""
    if len(text) > _MAX_ADDRESS:
        raise MailFailure(f"An email address cannot be longer than {_MAX_ADDRESS} characters.")
    name = ""
    mailbox = text
    if named := _NAMED.fullmatch(text):
        name = named["quoted_name"] or named["name"] or ""
        mailbox = named["mailbox"]
    parts = _MAILBOX.fullmatch(mailbox.strip())
    if not parts:
        raise MailFailure(f"{text!r} is not an email address. Write it as name@example.com.")
    return str(Address(name.strip(), parts["user"], parts["domain"]))


def _sender() -> str:
    chosen = os.environ.get("AIRSCRIPT_EMAIL_FROM") or "airscript@localhost"
    try:
        return _address(_line("sender", chosen))
    except MailFailure as failure:
        raise SettingError(f"AIRSCRIPT_EMAIL_FROM is not usable. {failure}") from None


def mail_settings() -> dict[str, object]:
    """Gives Django's settings for mail, which `manage sendtestemail` uses. `send_mail` reads none of them."""
    url = mail_url()
    if not url:
        # Django's default would send to localhost.
        return {
            "EMAIL_BACKEND": "django.core.mail.backends.dummy.EmailBackend",
            "DEFAULT_FROM_EMAIL": _sender(),
        }
    server = read_mail_server(url)
    return {
        "EMAIL_BACKEND": SMTP_BACKEND,
        "EMAIL_HOST": server.host,
        "EMAIL_PORT": server.port,
        "EMAIL_HOST_USER": server.username,
        "EMAIL_HOST_PASSWORD": server.password,
        "EMAIL_USE_TLS": server.use_tls,
        "EMAIL_USE_SSL": server.use_ssl,
        "EMAIL_TIMEOUT": TIMEOUT_SECONDS,
        "DEFAULT_FROM_EMAIL": _sender(),
    }


async def send_mail(mail: Mail) -> None:
    """Sends a mail, and returns once the server has taken it for every recipient. Raises MailFailure."""
    url = mail_url()
    if not url:
        raise MailFailure("No mail server is set up. Whoever runs the console can set AIRSCRIPT_EMAIL_URL.")
    from functions_app.outbound.smtp import Delivery, DeliveryFailure

    try:
        delivery = Delivery(read_mail_server(url))
        await asyncio.get_running_loop().run_in_executor(_threads, delivery.send, _message(mail))
    except asyncio.CancelledError:
        delivery.call_off()
        raise
    except SettingError as problem:
        raise MailFailure(str(problem)) from None
    except DeliveryFailure as problem:
        raise MailFailure(str(problem), may_have_arrived=delivery.may_have_arrived) from None


def _message(mail: Mail) -> "EmailMessage":
    from django.core.mail import EmailMessage

    # Without a sender, a date or an encoding, Django would ask its settings, and `airscript run` has none.
    message = EmailMessage(mail.subject, mail.body, _sender(), mail.to, headers={"Date": formatdate()})
    message.encoding = "utf-8"
    if mail.reply_to:
        message.reply_to = [mail.reply_to]
    if mail.html:
        message.content_subtype = "html"
    return message
