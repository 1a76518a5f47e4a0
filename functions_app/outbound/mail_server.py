"""Reading the mail server from AIRSCRIPT_EMAIL_URL."""

import os
import re
from dataclasses import dataclass, field

from functions_app.limits import SettingError

SMTP_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
TIMEOUT_SECONDS = 15

_PLAIN_PORT = 25
_SSL_PORT = 465
_STARTTLS_PORT = 587
# An @ beyond the host means that a slash, ? or # in the password has cut the host short.
_CUT_SHORT = re.compile(r"://[^/?#]*[/?#].*@")
_BAD_URL = (
    "AIRSCRIPT_EMAIL_URL must look like smtp+tls://user:password@mail.example.com:587 (or smtp://, "
    "or smtp+ssl://). Percent-encode any / ? # or @ in the user name and password."
)


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    username: str
    password: str = field(repr=False)
    use_tls: bool  # STARTTLS, after a greeting in the clear
    use_ssl: bool  # TLS from the first byte


def mail_url() -> str:
    """Gives AIRSCRIPT_EMAIL_URL, which is blank where no mail server is set up."""
    return os.environ.get("AIRSCRIPT_EMAIL_URL", "").strip()


def read_mail_server(url: str) -> MailServer:
    """Parses the URL of an SMTP server. Raises SettingError, which never quotes it."""
    # Imported late, so that commands which send no mail do not load Django.
    from django.core.exceptions import ImproperlyConfigured
    from environ import Env

    try:
        parts = Env.email_url_config(url)
    except (ImproperlyConfigured, ValueError):
        raise SettingError(_BAD_URL) from None
    if parts["EMAIL_BACKEND"] != SMTP_BACKEND or not parts["EMAIL_HOST"] or _CUT_SHORT.search(url):
        raise SettingError(_BAD_URL)
    # These are text where the URL's query sets them.
    use_tls = Env.parse_value(str(parts.get("EMAIL_USE_TLS")), bool)
    use_ssl = Env.parse_value(str(parts.get("EMAIL_USE_SSL")), bool)
    # Port 465 never speaks STARTTLS, which is what django-environ takes smtps:// to mean.
    if use_tls and parts["EMAIL_PORT"] == _SSL_PORT:
        use_ssl = True
    return MailServer(
        host=parts["EMAIL_HOST"],
        port=parts["EMAIL_PORT"] or _usual_port(use_tls=use_tls, use_ssl=use_ssl),
        username=parts["EMAIL_HOST_USER"] or "",
        password=parts["EMAIL_HOST_PASSWORD"] or "",
        use_tls=use_tls and not use_ssl,
        use_ssl=use_ssl,
    )


def _usual_port(*, use_tls: bool, use_ssl: bool) -> int:
    if use_ssl:
        return _SSL_PORT
    if use_tls:
        return _STARTTLS_PORT
    return _PLAIN_PORT
