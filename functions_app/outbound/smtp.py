"""One mail's trip through Django's SMTP backend, which another thread can call off."""

import os
import smtplib
import socket
import ssl
from contextlib import suppress
from typing import Any

from django.conf import ENVIRONMENT_VARIABLE, settings
from django.core.exceptions import ImproperlyConfigured
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.smtp import EmailBackend

from vault.masking import Redactor


class DeliveryFailure(Exception):
    """Its text is a sentence for an admin, without the server's password."""


class Delivery(EmailBackend):
    def __init__(self, server: dict[str, Any]) -> None:
        if not settings.configured and not os.environ.get(ENVIRONMENT_VARIABLE):
            settings.configure()  # `airscript run` has no project, and Django's mail reads defaults.
        super().__init__(
            host=server["EMAIL_HOST"],
            port=server["EMAIL_PORT"],
            username=server["EMAIL_HOST_USER"],
            password=server["EMAIL_HOST_PASSWORD"],
            use_tls=server["EMAIL_USE_TLS"],
            use_ssl=server["EMAIL_USE_SSL"],
            timeout=server["EMAIL_TIMEOUT"],
        )
        self.server = server
        self.called_off = False
        self.client: smtplib.SMTP | None = None

    @property
    def connection_class(self) -> Any:
        return lambda *args, **kwargs: (_SslClient if self.use_ssl else _Client)(self, *args, **kwargs)

    def send(self, message: EmailMessage) -> None:
        try:
            self._deliver(message)
        except (OSError, ValueError, ImproperlyConfigured) as error:
            redactor = Redactor.named({"password": self.server["EMAIL_HOST_PASSWORD"]})
            raise DeliveryFailure(redactor.text(_cause(error))) from None
        finally:
            # A bad goodbye does not undo a mail that the server has taken.
            with suppress(OSError):
                self.close()
            if self.client:
                self.client.close()

    def _deliver(self, message: EmailMessage) -> None:
        if (backend := self.server["EMAIL_BACKEND"]) != f"{EmailBackend.__module__}.EmailBackend":
            get_connection(backend, file_path=self.server["EMAIL_FILE_PATH"]).send_messages([message])
            return
        self.open()
        self.send_messages([message])

    def call_off(self) -> None:
        """Nothing more is written, and a thread that is waiting on the server is freed."""
        self.called_off = True
        if self.client and (connection := self.client.sock):
            with suppress(OSError):
                # Not SSLSocket's own method, which would let a write under way go on unencrypted.
                socket.socket.shutdown(connection, socket.SHUT_RDWR)


class _Client(smtplib.SMTP):
    def __init__(self, delivery: Delivery, *args: Any, **kwargs: Any) -> None:
        self.delivery = delivery
        delivery.client = self  # before the constructor, which waits for the greeting
        super().__init__(*args, **kwargs)

    def send(self, s: Any) -> None:
        self._stop_if_called_off()
        super().send(s)

    def getreply(self) -> tuple[int, bytes]:
        self._stop_if_called_off()
        return super().getreply()

    def rcpt(self, recip: str, options: Any = ()) -> tuple[int, bytes]:
        """All recipients or none: Django would report success after skipping those refused."""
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
    return f"{code} {text.decode(errors='replace') if isinstance(text, bytes) else text}"
