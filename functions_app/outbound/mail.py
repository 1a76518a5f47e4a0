"""Mail from functions and from the console: what may be sent, and a send that can be called off."""

import asyncio
import mimetypes
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from email.encoders import encode_base64
from email.headerregistry import Address
from email.mime.base import MIMEBase
from email.utils import formatdate
from typing import TYPE_CHECKING

from functions_app.limits import SettingError, limits, size_text
from functions_app.outbound.mail_server import SMTP_BACKEND, TIMEOUT_SECONDS, mail_url, read_mail_server

# Django is imported late, so that commands which send no mail do not load it.
if TYPE_CHECKING:
    from django.core.mail import EmailMessage

MAX_RECIPIENTS = 50
MAX_SUBJECT = 998
MAX_ATTACHMENTS = 20
# Of a sender, and of an attached file. Once it is escaped, a longer one may not fit on a mail's line.
MAX_NAME_BYTES = 255

_MAX_ADDRESS = 320
_BAD_ATTACHMENTS = 'attachments must be a list of pairs, as in attachments=[("a.pdf", content)].'
_UNSENDABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")
# One entry of a list with commas or semicolons. Those within quotes do not end it.
_LISTED = re.compile(r'(?:"[^"]*"|[^,;])+')
_NAMED = re.compile(r'(?:"(?P<quoted_name>[^"]*)"\s*|(?P<name>[^"<>@]*))<(?P<mailbox>[^<>]*)>')
_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_MAILBOX = re.compile(rf"(?P<user>{_ATOM}(?:\.{_ATOM})*)@(?P<domain>[\w-]{{1,63}}(?:\.[\w-]{{1,63}})*)")

# Threads of its own, so that a dead mail server cannot use up those that look up host names.
_threads = ThreadPoolExecutor(32, thread_name_prefix="mail")


@dataclass(frozen=True)
class Attachment:
    name: str
    content: str | bytes

    @property
    def as_bytes(self) -> bytes:
        if isinstance(self.content, str):
            return self.content.encode(errors="replace")
        return self.content


@dataclass(frozen=True)
class Mail:
    to: tuple[str, ...]
    subject: str
    body: str
    html: bool
    reply_to: str | None
    cc: tuple[str, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    # Shown beside the address in AIRSCRIPT_EMAIL_FROM, which no function can change.
    sender_name: str = ""


class MailFailure(Exception):
    """A mail that the server did not confirm. Its text is a sentence for an admin."""

    def __init__(self, message: str, *, may_have_arrived: bool = False) -> None:
        super().__init__(message)
        # Whether the server may have taken the mail all the same.
        self.may_have_arrived = may_have_arrived


def build_mail(
    to: object,
    subject: object,
    body: object,
    *,
    html: object = False,
    reply_to: object = None,
    cc: object = None,
    attachments: object = None,
    sender_name: object = None,
) -> Mail:
    """Checks the parts of a mail, as a function gave them. Raises MailFailure."""
    subject_line = _line("subject", subject)
    if len(subject_line) > MAX_SUBJECT:
        raise MailFailure(f"The mail's subject is longer than {MAX_SUBJECT} characters. Shorten it.")
    reply_address = None
    if reply_to:
        reply_address = _address(_line("reply_to", reply_to))
    recipients, copied = _recipients(to, cc)
    return Mail(
        recipients,
        subject_line,
        _text("body", body),
        bool(html),
        reply_address,
        cc=copied,
        attachments=_attachments(attachments or []),
        sender_name=_name("sender_name", sender_name or ""),
    )


def mailboxes(listed: Sequence[str]) -> list[str]:
    """Gives each name@example.com in texts that list addresses as `to` may. Raises MailFailure."""
    return [_mailbox(_address(entry)) for entry in _listed_entries(list(listed))]


def _text(part: str, value: object) -> str:
    if not isinstance(value, str):
        raise MailFailure(f"The mail's {part} must be text, not {type(value).__name__}.")
    return value.encode(errors="replace").decode()


def _line(part: str, value: object) -> str:
    text = _text(part, value)
    if _UNSENDABLE.search(text):
        raise MailFailure(f"The mail's {part} holds a newline or a control character. Remove it.")
    return text.strip()


def _name(part: str, value: object) -> str:
    name = _line(part, value)
    if len(name.encode()) > MAX_NAME_BYTES:
        raise MailFailure(f"The mail's {part} is longer than {MAX_NAME_BYTES} bytes. Shorten it.")
    return name


def _undecodable(name: str) -> str:
    """Breaks up what is written =?like?this?=, which mail programs would decode into unchecked text."""
    return name.replace("=?", "= ?")


def _attachments(given: object) -> tuple[Attachment, ...]:
    if not isinstance(given, list | tuple):
        raise MailFailure(_BAD_ATTACHMENTS)
    if len(given) > MAX_ATTACHMENTS:
        raise MailFailure(f"A mail can have at most {MAX_ATTACHMENTS} attachments, not {len(given)}.")
    attachments = tuple(map(_attachment, given))
    most = limits().attachment_bytes
    if sum(len(attachment.as_bytes) for attachment in attachments) > most:
        raise MailFailure(
            f"The mail's attachments are larger than {size_text(most)}, the limit for one mail."
        )
    return attachments


def _attachment(pair: object) -> Attachment:
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise MailFailure(_BAD_ATTACHMENTS)
    name = _name("file name", pair[0])
    content = pair[1]
    if not name:
        raise MailFailure("An attachment has no file name.")
    if not isinstance(content, str | bytes):
        raise MailFailure(f"An attachment's content must be bytes or text, not {type(content).__name__}.")
    return Attachment(name, content)


def _recipients(to: object, cc: object) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Gives the addresses of `to`, and those of `cc` that are not among them."""
    entries = _listed_entries(to)
    if not entries:
        raise MailFailure("The mail has no recipient. The variable that holds the address may be empty.")
    everyone = list(dict.fromkeys(entries + _listed_entries(cc)))
    if len(everyone) > MAX_RECIPIENTS:
        raise MailFailure(f"A mail can go to at most {MAX_RECIPIENTS} recipients, not {len(everyone)}.")
    addresses = tuple(map(_address, everyone))
    return addresses[: len(entries)], addresses[len(entries) :]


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


def _mailbox(address: str) -> str:
    """Gives the name@example.com of what `_address` gave."""
    return address.rpartition("<")[2].removesuffix(">")


def _sender(name: str = "") -> str:
    """Gives AIRSCRIPT_EMAIL_FROM, with `name` in the place of any name that it has."""
    chosen = os.environ.get("AIRSCRIPT_EMAIL_FROM") or "airscript@localhost"
    try:
        sender = _address(_line("sender", chosen))
    except MailFailure as failure:
        raise SettingError(f"AIRSCRIPT_EMAIL_FROM is not usable. {failure}") from None
    if not name:
        return sender
    user, _, domain = _mailbox(sender).rpartition("@")
    return str(Address(_undecodable(name), user, domain))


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
        await asyncio.get_running_loop().run_in_executor(_threads, lambda: delivery.send(_message(mail)))
    except asyncio.CancelledError:
        delivery.call_off()
        raise
    except SettingError as problem:
        raise MailFailure(str(problem)) from None
    except DeliveryFailure as problem:
        raise MailFailure(str(problem), may_have_arrived=delivery.may_have_arrived) from None


def _message(mail: Mail) -> "EmailMessage":
    from django.core.mail import EmailMessage

    # Names go only into the headers: Django would fold a long one in the envelope too, which SMTP refuses.
    headers = {"From": _sender(mail.sender_name), "To": ", ".join(mail.to), "Date": formatdate()}
    if mail.cc:
        headers["Cc"] = ", ".join(mail.cc)
    to = [_mailbox(address) for address in mail.to]
    cc = [_mailbox(address) for address in mail.cc]
    # Without a sender, a date or an encoding, Django would ask its settings, and `airscript run` has none.
    message = EmailMessage(mail.subject, mail.body, _mailbox(_sender()), to, cc=cc, headers=headers)
    message.encoding = "utf-8"
    if mail.reply_to:
        message.reply_to = [mail.reply_to]
    if mail.html:
        message.content_subtype = "html"
    for attachment in mail.attachments:
        message.attach(_mime_part(attachment))
    return message


def _mime_part(attachment: Attachment) -> MIMEBase:
    """Wraps a file in base64. Left to Django, one that is named like text would get other line ends."""
    part = MIMEBase(*_content_type(attachment).split("/"))
    if isinstance(attachment.content, str):
        part.set_param("charset", "utf-8")
    # A name is no path, whatever the recipient's program would make of one.
    file_name = re.sub(r"[/\\]", "_", _undecodable(attachment.name))
    part.add_header("Content-Disposition", "attachment", filename=file_name)
    part.set_payload(attachment.as_bytes)
    encode_base64(part)
    return part


def _content_type(attachment: Attachment) -> str:
    # The slash keeps a name with a colon from being read as a URL.
    guessed, compression = mimetypes.guess_type(f"/{attachment.name}")
    # A part of these two kinds may not be in base64.
    if guessed and not compression and not guessed.startswith(("message/", "multipart/")):
        return guessed
    if isinstance(attachment.content, str):
        return "text/plain"
    return "application/octet-stream"
