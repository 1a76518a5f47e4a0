"""Single sign-on through OpenID Connect.

An identity is linked by a signed-in user or by the holder of an invitation, never by its address.
Forms that lead to the provider post through htmx: the content policy lets no form redirect off the site.
"""

import logging
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from allauth.account.decorators import reauthentication_required
from allauth.account.utils import get_next_redirect_url
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from allauth.socialaccount.providers.base import AuthError, AuthProcess
from allauth.socialaccount.providers.openid_connect import views as allauth
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST
from requests import Session
from requests.adapters import HTTPAdapter

from console.oidc import PROVIDER_ID
from console.pages.errors import error_response
from functions_app.actions.digests import digest
from functions_app.actions.errors import Conflict, Forbidden, NotFound
from functions_app.actions.invitations import redeem_invitation
from functions_app.actions.users import audit_own, unlink_single_sign_on
from functions_app.json_types import JsonObject
from functions_app.models import User

logger = logging.getLogger(__name__)
UNKNOWN = (
    "No account here is linked to that identity. Open your invitation, "
    "or sign in with your password and link it on your account page."
)
TAKEN = "That identity is already linked to another account here."


def provider_name() -> str | None:
    """Gives the name that pages show for the provider, or None where single sign-on is not set up."""
    if not settings.SOCIALACCOUNT_PROVIDERS:
        return None
    return str(_app()["name"])


def _app() -> JsonObject:
    """Gives the provider's settings, as console/oidc.py built them. Raises NotFound without them."""
    if not settings.SOCIALACCOUNT_PROVIDERS:
        raise NotFound("Single sign-on is not set up here.")
    apps: list[JsonObject] = settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APPS"]
    return apps[0]


def _issuer_mark() -> str:
    """Gives the start of each identity's id, so that user 1 of a new provider is not user 1 of the old."""
    return digest(_app()["settings"]["server_url"])[:16]


def linked_identity(user: User) -> SocialAccount | None:
    if not provider_name():
        return None
    return SocialAccount.objects.filter(user=user, uid__startswith=_issuer_mark()).first()


class _TrustingCertFile(HTTPAdapter):
    """Trusts the authorities in SSL_CERT_FILE as well. By itself, requests ignores that variable."""

    def build_connection_pool_key_attributes(self, *args: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **options)
        # This reads SSL_CERT_FILE, and requests adds its own bundle to it.
        return host, {**pool, "ssl_context": ssl.create_default_context()}


class SingleSignOnAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def get_requests_session(self) -> Session:
        session: Session = super().get_requests_session()
        if os.environ.get("SSL_CERT_FILE"):
            session.mount("https://", _TrustingCertFile())
        return session

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: JsonObject) -> User:
        sociallogin.account.uid = f"{_issuer_mark()}:{digest(sociallogin.account.uid)}"
        return cast(User, sociallogin.user)

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if sociallogin.state["process"] == AuthProcess.CONNECT:
            raise ImmediateHttpResponse(_finish_linking(request, sociallogin))
        if invitation := sociallogin.state["data"]:
            _join(sociallogin, invitation)
        elif not sociallogin.is_existing:
            raise Forbidden(UNKNOWN)

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: object,
        error: str | None = None,
        exception: Exception | None = None,
        **more: object,
    ) -> None:
        if error == AuthError.CANCELLED:
            messages.info(request, "Single sign-on was cancelled.")
            page = "account" if request.user.is_authenticated else "home"
            raise ImmediateHttpResponse(redirect(page))
        if exception is not None:
            raise ImmediateHttpResponse(_failure(request, exception.__cause__ or exception))
        if "error" in request.GET:
            raise ImmediateHttpResponse(_failure(request, request.GET["error"]))
        message = "This sign-in has expired, or began in another browser. Start it again."
        raise ImmediateHttpResponse(error_response(request, 400, message))


def _finish_linking(request: HttpRequest, sociallogin: SocialLogin) -> HttpResponse:
    if not isinstance(request.user, User):
        raise Forbidden("You were signed out meanwhile. Sign in, then link it again.")
    if not sociallogin.is_existing:
        _link(sociallogin, request.user)
    elif sociallogin.user != request.user:
        raise Conflict(TAKEN)
    messages.success(request, f"You can now sign in with {provider_name()}.")
    return redirect("account")


@transaction.atomic
def _join(sociallogin: SocialLogin, invitation: int) -> None:
    if sociallogin.is_existing:
        raise Conflict(f"{TAKEN} Open the invitation again and choose a password.")
    redeemed = redeem_invitation(id=invitation)
    _link(sociallogin, User.objects.get(email=redeemed.email))


@transaction.atomic
def _link(sociallogin: SocialLogin, user: User) -> None:
    unlink_single_sign_on(user=user)
    sociallogin.user = sociallogin.account.user = user
    sociallogin.account.save()
    audit_own(user, "single_sign_on.link")


def _failure(request: HttpRequest, cause: object) -> HttpResponse:
    # A provider's error page may repeat what it was sent.
    logger.error("Single sign-on failed: %.500r", str(cause).replace(_app()["secret"], "[redacted]"))
    message = "The sign-on provider did not answer as it should. The console's log has the details."
    return error_response(request, 502, message)


@contextmanager
def _asking_provider(request: HttpRequest) -> Iterator[None]:
    """Answers 502 for what allauth lets through: a provider that is down, or an answer that lacks a field."""
    _app()  # for its NotFound
    try:
        yield
    except KeyError as error:
        raise ImmediateHttpResponse(_failure(request, f"The provider's answer lacks {error}")) from None
    except OSError as error:
        raise ImmediateHttpResponse(_failure(request, error)) from None


def to_provider(
    request: HttpRequest, *, process: str = AuthProcess.LOGIN, invitation: int | None = None, then: str | None
) -> HttpResponse:
    """Sends the browser to the provider. Its return redeems any `invitation`, and leads to `then`."""
    with _asking_provider(request):
        provider = get_adapter().get_provider(request, PROVIDER_ID)
        return cast(HttpResponse, provider.redirect(request, process, then, invitation))


@login_not_required
@require_POST
def sign_in(request: HttpRequest) -> HttpResponse:
    return to_provider(request, then=get_next_redirect_url(request))


@login_not_required
def callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    with _asking_provider(request):
        return cast(HttpResponse, allauth.callback(request, provider_id))


def link(request: HttpRequest) -> HttpResponse:
    return to_provider(request, process=AuthProcess.CONNECT, then=None)


def unlink(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if not user.has_usable_password():
        raise Conflict("Set a password first, or you would have no way to sign in.")
    unlink_single_sign_on(user=user)
    messages.success(request, "Unlinked. Sign in with your password from now on.")
    return redirect("account")


routes = [
    path("login/", sign_in, name="sso_sign_in"),
    path("callback/", callback, {"provider_id": PROVIDER_ID}, name="openid_connect_callback"),
    path("link/", require_POST(reauthentication_required(link)), name="sso_link"),
    path("unlink/", require_POST(reauthentication_required(unlink)), name="sso_unlink"),
]
