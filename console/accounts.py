"""How django-allauth behaves here, and the mail that the console itself sends."""

import asyncio
import logging
from threading import Thread
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse

from console.pages.errors import error_response
from functions_app.actions.users import audit_own
from functions_app.models import User
from functions_app.outbound.mail import MailFailure, build_mail, send_mail
from functions_app.outbound.mail_server import mail_url

logger = logging.getLogger(__name__)
# allauth's messages that are not shown, because the page that follows says as much.
QUIET = {
    "account/messages/logged_in.txt",
    "account/messages/logged_out.txt",
    "mfa/messages/recovery_codes_generated.txt",
}


def has_mail_server() -> bool:
    return bool(mail_url())


def mail(to: str, subject: str, template: str, **context: Any) -> None:
    """Sends a rendered template as a mail, and waits until the server has taken it. Raises MailFailure."""
    asyncio.run(send_mail(build_mail(to, subject, render_to_string(template, context))))


def public_link(request: HttpRequest, path: str) -> str:
    if settings.PUBLIC_URL:
        return f"{settings.PUBLIC_URL}{path}"
    return request.build_absolute_uri(path)


def reset_link(request: HttpRequest, key: str) -> str:
    return public_link(request, reverse("account_reset_password_from_key", args=key.split("-", 1)))


def too_many_requests(request: HttpRequest) -> HttpResponse:
    return error_response(request, 429, "That was too many tries. Wait a minute, then try again.")


def _mail_reset_link(to: str, link: str) -> None:
    try:
        mail(to, "Reset your AirScript Console password", "account/email/reset.txt", link=link)
    except MailFailure as failure:
        logger.error("The password reset mail for %s was not sent. %s", to, failure)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(
        self, request: HttpRequest, level: int, message_template: str | None = None, *args: Any, **kwargs: Any
    ) -> None:
        if message_template not in QUIET:
            super().add_message(request, level, message_template, *args, **kwargs)

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        audit_own(user, "user.sign_in", address=self.get_client_ip(request))

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account")

    def get_reset_password_from_key_url(self, key: str) -> str:
        return reset_link(self.request, key)

    def send_password_reset_mail(self, user: User, email: str, context: dict[str, Any]) -> None:
        # Apart from the request, whose delay or failure would tell which addresses have an account.
        Thread(target=_mail_reset_link, args=(user.email, context["password_reset_url"])).start()

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        # allauth's own key holds the Host header, so each spelling of it would get five more guesses.
        # No setting or public method of allauth's chooses this key.
        return f"password:{credentials.get('email', '').lower()}"
