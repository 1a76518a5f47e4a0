"""Mail from functions: what may be sent, the server's settings, and a send that can be called off."""

import asyncio
import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from email.headerregistry import Address
from typing import Any

from functions_app.limits import SettingError

MAX_RECIPIENTS = 50
MAX_SUBJECT = 998
SMTP_BACKEND = "django.core.mail.backends.smtp.EmailBackend"

_MAX_ADDRESS = 320
_UNSENDABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")
_LISTED = re.compile(r'(?:"[^"]*"|[^,;])+')
_NAMED = re.compile(r'(?:"([^"]*)"\s*|([^"<>@]*))<([^<>]*)>')
_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_MAILBOX = re.compile(rf"({_ATOM}(?:\.{_ATOM})*)@([\w-]{{1,63}}(?:\.[\w-]{{1,63}})*)")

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
    """A mail that was not sent. Its text is a sentence for an admin."""


def build_mail(to: Any, subject: Any, body: Any, *, html: Any = False, reply_to: Any = None) -> Mail:
    subject = _line("subject", subject)
    if len(subject) > MAX_SUBJECT:
        raise MailFailure(f"The mail's subject is longer than {MAX_SUBJECT} characters. Shorten it.")
    answer_to = _address(_line("reply_to", reply_to)) if reply_to else None
    return Mail(_recipients(to), subject, _text("body", body), bool(html), answer_to)


def _text(part: str, value: object) -> str:
    if not isinstance(value, str):
        raise MailFailure(f"The mail's {part} must be text, not {type(value).__name__}.")
    return value.encode(errors="replace").decode()


def _line(part: str, value: object) -> str:
    if _UNSENDABLE.search(text := _text(part, value)):
        raise MailFailure(f"The mail's {part} holds a newline or a control character. Remove it.")
    return text.strip()


def _recipients(to: object) -> tuple[str, ...]:
    lines = [_line("recipient", item) for item in (to if isinstance(to, list | tuple) else [to or ""])]
    listed = dict.fromkeys(filter(None, (entry.strip() for line in lines for entry in _LISTED.findall(line))))
    if not listed:
        raise MailFailure("The mail has no recipient. The variable that holds the address may be empty.")
    if len(listed) > MAX_RECIPIENTS:
        raise MailFailure(f"A mail can go to at most {MAX_RECIPIENTS} recipients, not {len(listed)}.")
    return tuple(map(_address, listed))


def _address(text: str) -> str:
    if len(text) > _MAX_ADDRESS:
        raise MailFailure(f"An email address cannot be longer than {_MAX_ADDRESS} characters.")
    named = _NAMED.fullmatch(text)
    name, mailbox = (named[1] or named[2] or "", named[3]) if named else ("", text)
    if not (match := _MAILBOX.fullmatch(mailbox.strip())):
        raise MailFailure(f"{text!r} is not an email address. Write it as name@example.com.")
    return str(Address(name.strip(), match[1], match[2]))


def mail_settings() -> dict[str, Any]:
    """Django's mail settings. With no server set, EMAIL_HOST is empty and the backend sends nothing."""
    url = os.environ.get("AIRSCRIPT_EMAIL_URL", "").strip()
    return {**_server(url or "dummymail://"), "EMAIL_TIMEOUT": 15, "DEFAULT_FROM_EMAIL": _sender()}


def _sender() -> str:
    try:
        return _address(_line("sender", os.environ.get("AIRSCRIPT_EMAIL_FROM") or "airscript@localhost"))
    except MailFailure as failure:
        raise SettingError(f"AIRSCRIPT_EMAIL_FROM is not usable. {failure}") from None


def _server(url: str) -> dict[str, Any]:
    from django.core.exceptions import ImproperlyConfigured
    from environ import Env

    try:
        found = Env.email_url_config(url)
        tls, ssl = (Env.parse_value(str(found.get(f"EMAIL_USE_{kind}")), bool) for kind in ("TLS", "SSL"))
        # An @ further on means that a slash, ? or # in the password has cut the host short.
        cut_short = re.search(r"://[^/?#]*[/?#].*@", url)
        if found["EMAIL_BACKEND"] == SMTP_BACKEND and (cut_short or not found["EMAIL_HOST"]):
            raise ValueError("no host")
    except (ImproperlyConfigured, ValueError):
        raise SettingError(
            "AIRSCRIPT_EMAIL_URL must look like smtp+tls://user:password@mail.example.com:587 (or smtp://, "
            "or smtp+ssl://). Percent-encode any / ? # or @ in the user name and password."
        ) from None
    # Port 465 never speaks STARTTLS, which is what django-environ takes smtps:// to mean.
    ssl = ssl or (tls and found["EMAIL_PORT"] == 465)
    return {
        "EMAIL_BACKEND": found["EMAIL_BACKEND"],
        "EMAIL_FILE_PATH": found["EMAIL_FILE_PATH"],
        "EMAIL_HOST": found["EMAIL_HOST"] or "",
        "EMAIL_PORT": found["EMAIL_PORT"] or (465 if ssl else 587 if tls else 25),
        "EMAIL_HOST_USER": found["EMAIL_HOST_USER"] or "",
        "EMAIL_HOST_PASSWORD": found["EMAIL_HOST_PASSWORD"] or "",
        "EMAIL_USE_TLS": tls and not ssl,
        "EMAIL_USE_SSL": ssl,
    }


async def send_mail(mail: Mail) -> None:
    """Returns once the server has taken the mail for every recipient."""
    if not os.environ.get("AIRSCRIPT_EMAIL_URL", "").strip():
        raise MailFailure("No mail server is set up. Whoever runs the console can set AIRSCRIPT_EMAIL_URL.")
    from functions_app.outbound.smtp import Delivery, DeliveryFailure

    try:
        delivery = Delivery(mail_settings())
        try:
            await asyncio.get_running_loop().run_in_executor(_threads, delivery.send, _message(mail))
        except asyncio.CancelledError:
            delivery.call_off()
            raise
    except (SettingError, DeliveryFailure) as problem:
        raise MailFailure(str(problem)) from None


def _message(mail: Mail) -> Any:
    from django.core.mail import EmailMessage

    reply_to = [mail.reply_to] if mail.reply_to else None
    message = EmailMessage(mail.subject, mail.body, _sender(), mail.to, reply_to=reply_to)
    message.content_subtype = "html" if mail.html else "plain"
    message.encoding = "utf-8"
    return message
