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
from django.db import transaction
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.generic import RedirectView

from console.pages.accounts.sign_in import Audited
from functions_app.actions.two_factor import keep_secret, read_secret, secret_owner
from vault.models import Secret

PENDING = "pending"


class TwoFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    """Keeps two-factor secrets in the vault. What allauth stores as "encrypted" is their owner there."""

    def encrypt(self, text: str) -> str:
        return keep_secret(context.request.user, text)

    def decrypt(self, encrypted_text: str) -> str:
        return read_secret(encrypted_text)


class TurnOnForm(ActivateTOTPForm):  # type: ignore[misc]
    """Keeps the new secret in the vault until its first code is typed, not unencrypted in the session."""

    secret: str

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # From allauth's `internal` package: its form has just put a secret in the session, and it has no
        # setting, adapter method or public function that prevents or undoes that.
        clear_totp_secret(context.request)
        pending = secret_owner(self.user, PENDING)
        if self.is_bound and Secret.objects.filter(owner=pending).exists():
            self.secret = read_secret(pending)
        else:
            keep_secret(self.user, self.secret, name=PENDING)


class TurnOn(Audited, totp.ActivateTOTPView):  # type: ignore[misc]
    action = "two_factor.turn_on"
    form_class = TurnOnForm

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
