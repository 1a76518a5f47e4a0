"""Two-factor: an authenticator app and recovery codes."""

from typing import Any

from allauth.core import context
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.base import views as base
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes import views as codes
from allauth.mfa.totp import views as totp
from allauth.mfa.totp.forms import ActivateTOTPForm
from allauth.mfa.totp.internal.auth import clear_totp_secret
from allauth.mfa.utils import is_mfa_enabled
from django.contrib import messages
from django.db import transaction
from django.forms import Form, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.generic import RedirectView

from console.pages.accounts.sign_in import Audited
from functions_app.actions.errors import Conflict
from functions_app.actions.two_factor import keep_secret, read_secret, secret_owner
from functions_app.formats.service.folder import digest_of

PENDING = "pending"
# In the session: a digest of the pending secret that it was shown.
SHOWN = "two_factor_shown"


class TwoFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    """Keeps two-factor secrets in the vault. What allauth stores as "encrypted" is their owner there."""

    def encrypt(self, text: str) -> str:
        return keep_secret(context.request.user, text)

    def decrypt(self, encrypted_text: str) -> str:
        return read_secret(encrypted_text)


class TurnOnForm(ActivateTOTPForm):  # type: ignore[misc]
    """Keeps the new secret in the vault until its first code is typed, not unencrypted in the session.

    A reload or a second tab shows the same secret, which the app may hold already. No other session does.
    """

    secret: str

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # From allauth's `internal` package: its form has just put a secret in the session, and it has no
        # setting, adapter method or public function that prevents or undoes that.
        clear_totp_secret(context.request)
        self.shown_before = self._shown_secret()
        if self.shown_before:
            self.secret = self.shown_before
        else:
            keep_secret(self.user, self.secret, name=PENDING)
            context.request.session[SHOWN] = digest_of(self.secret)

    def _shown_secret(self) -> str | None:
        try:
            secret = read_secret(secret_owner(self.user, PENDING))
        except Conflict:
            return None
        if context.request.session.get(SHOWN) != digest_of(secret):
            return None
        return secret

    def clean_code(self) -> str:
        if not self.shown_before:
            raise ValidationError("That key is no longer valid. Add this new one to your app instead.")
        return str(super().clean_code())


class TurnOn(Audited, totp.ActivateTOTPView):  # type: ignore[misc]
    action = "two_factor.turn_on"
    form_class = TurnOnForm

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        # allauth would lead a second click or a second tab to "Turn off".
        if is_mfa_enabled(request.user, [Authenticator.Type.TOTP]):
            messages.info(request, "Two-factor is on already.")
            return redirect("mfa_view_recovery_codes")
        return super().dispatch(request, *args, **kwargs)

    @transaction.atomic
    def form_valid(self, form: Form) -> HttpResponse:
        response = super().form_valid(form)
        # allauth uses a code up only when the stored authenticator checks it, so it would sign in once more.
        app = Authenticator.objects.get(user=self.request.user, type=Authenticator.Type.TOTP)
        app.wrap().validate_code(form.cleaned_data["code"])
        return response


class TurnOff(Audited, totp.DeactivateTOTPView):  # type: ignore[misc]
    action = "two_factor.turn_off"


class NewCodes(Audited, codes.GenerateRecoveryCodesView):  # type: ignore[misc]
    action = "two_factor.new_codes"


class AskForCode(base.AuthenticateView):  # type: ignore[misc]
    def setup(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        if request.method == "POST" and "code" not in request.POST:
            # allauth would take this for a security key's answer.
            request.POST = request.POST.copy()  # type: ignore[assignment]
            request.POST["code"] = ""  # type: ignore[misc]
        super().setup(request, *args, **kwargs)


routes = [
    path("", RedirectView.as_view(pattern_name="account"), name="mfa_index"),
    path("code/", AskForCode.as_view(), name="mfa_authenticate"),
    path("confirm/", base.reauthenticate, name="mfa_reauthenticate"),
    path("on/", TurnOn.as_view(), name="mfa_activate_totp"),
    path("off/", TurnOff.as_view(), name="mfa_deactivate_totp"),
    path("recovery-codes/", codes.view_recovery_codes, name="mfa_view_recovery_codes"),
    path("recovery-codes/new/", NewCodes.as_view(), name="mfa_generate_recovery_codes"),
]
