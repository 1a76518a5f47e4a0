"""One mail's trip through Django's SMTP backend, which another thread can call off."""

import smtplib
import socket
import ssl
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend

from functions_app.outbound.mail_server import TIMEOUT_SECONDS, MailServer
from vault.masking import Redactor

# The server's answer that asks for the mail itself.
GO_AHEAD = 354
UNCONFIRMED = "The mail server did not confirm the mail, and may or may not have taken it."


class DeliveryFailure(Exception):
    """A mail that was not confirmed. Its text is a sentence for an admin, without the server's password."""


class Delivery(EmailBackend):
    def __init__(self, server: MailServer) -> None:
        # Django asks its settings for any argument that is left out, and `airscript run` has none.
        super().__init__(
            host=server.host,
            port=server.port,
            username=server.username,
            password=server.password,
            use_tls=server.use_tls,
            use_ssl=server.use_ssl,
            timeout=TIMEOUT_SECONDS,
            ssl_keyfile="",
            ssl_certfile="",
        )
        self.server = server
        self.called_off = False
        # True from when the server asks for the mail itself, unless it then refuses it.
        self.may_have_arrived = False
        self.client: smtplib.SMTP | None = None

    @property
    def connection_class(self) -> Callable[..., smtplib.SMTP]:  # type: ignore[override]
        """What Django calls to connect."""
        client_class = _SslClient if self.use_ssl else _Client
        return partial(client_class, self)

    def send(self, message: EmailMessage) -> None:
        """Connects, hands the mail over and hangs up. Raises DeliveryFailure."""
        try:
            # Opened here, so that `send_messages` leaves the goodbye to us.
            self.open()
            self.send_messages([message])
        except (OSError, ValueError) as error:
            if self.may_have_arrived:
                raise DeliveryFailure(UNCONFIRMED) from None
            redactor = Redactor.named({"password": self.server.password})
            raise DeliveryFailure(redactor.text(_cause(error))) from None
        finally:
            # A bad goodbye does not undo a mail that the server has taken.
            with suppress(OSError):
                self.close()
            if self.client:
                self.client.close()

    def call_off(self) -> None:
        """Stops the delivery: nothing more is written, and a thread that waits on the server is freed."""
        self.called_off = True
        if self.client is None:
            return
        if connection := self.client.sock:
            with suppress(OSError):
                # Not SSLSocket's own method, which would let a write under way go on unencrypted.
                socket.socket.shutdown(connection, socket.SHUT_RDWR)


class _Client(smtplib.SMTP):
    """An SMTP client that stops once its delivery is called off, and tells it how far the mail has got."""

    def __init__(self, delivery: Delivery, *args: Any, **kwargs: Any) -> None:
        self.delivery = delivery
        delivery.client = self  # before the constructor, which waits for the greeting
        super().__init__(*args, **kwargs)

    def send(self, s: Any) -> None:
        self._stop_if_called_off()
        super().send(s)

    def getreply(self) -> tuple[int, bytes]:
        self._stop_if_called_off()
        code, reply = super().getreply()
        if code == GO_AHEAD:
            self.delivery.may_have_arrived = True
        return code, reply

    def data(self, msg: Any) -> tuple[int, bytes]:
        code, reply = super().data(msg)
        if 400 <= code < 600:
            self.delivery.may_have_arrived = False
        return code, reply

    def rcpt(self, recip: str, options: Sequence[str] = ()) -> tuple[int, bytes]:
        """Fails the whole mail for one refused recipient. Django would skip it, and report success."""
        code, reply = super().rcpt(recip, options)
        if code not in (250, 251):
            raise smtplib.SMTPRecipientsRefused({recip: (code, reply)})
        return code, reply

    def _stop_if_called_off(self) -> None:
        if self.delivery.called_off:
            raise smtplib.SMTPServerDisconnected("called off")


class _SslClient(_Client, smtplib.SMTP_SSL):
    pass


def _cause(error: Exception) -> str:
    match error:
        case smtplib.SMTPAuthenticationError():
            return "The mail server did not accept the user name and password in AIRSCRIPT_EMAIL_URL."
        case smtplib.SMTPRecipientsRefused():
            [(recipient, answer)] = error.recipients.items()
            return (
                f"The mail server refused the recipient {recipient} ({_answer(*answer)}). Nothing was sent."
            )
        case smtplib.SMTPSenderRefused():
            answer_text = _answer(error.smtp_code, error.smtp_error)
            return f"The mail server refused the sender ({answer_text}). Check AIRSCRIPT_EMAIL_FROM."
        case smtplib.SMTPResponseException():
            return f"The mail server refused the mail ({_answer(error.smtp_code, error.smtp_error)})."
        case smtplib.SMTPNotSupportedError() | ssl.SSLError():
            return f"The mail server cannot be used the way AIRSCRIPT_EMAIL_URL asks ({error})."
        case OSError():
            return f"The mail server in AIRSCRIPT_EMAIL_URL did not answer ({error})."
    return (
        "The mail could not be written. Look for unusual characters in its addresses or AIRSCRIPT_EMAIL_URL."
    )


def _answer(code: int, text: bytes | str) -> str:
    if isinstance(text, bytes):
        text = text.decode(errors="replace")
    return f"{code} {text}"
