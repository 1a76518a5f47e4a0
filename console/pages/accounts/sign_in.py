"""A user's own account: signing in, and the password."""

from typing import Any, cast

from allauth.account import forms as allauth_forms
from allauth.account import views as allauth
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.mfa.models import Authenticator
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.hashers import make_password
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, re_path, reverse, reverse_lazy

from console.accounts import has_mail_server
from console.pages.accounts.single_sign_on import linked_identity, provider_name
from functions_app.actions.passwords import replace_password
from functions_app.actions.users import changing_own_account, reclaim_account
from functions_app.models import User

# The sign-in page's context. The function is not called here, so that the template asks each time.
ENTRANCE = {"provider_name": provider_name}


class Audited:
    """For an allauth view: its change and the audit entry are written together."""

    action: str
    request: HttpRequest

    def form_valid(self, form: Form) -> HttpResponse:
        with changing_own_account(cast(User, self.request.user), self.action):
            return super().form_valid(form)  # type: ignore[misc,no-any-return]


class HashedEarly:
    """For an allauth form that sets a password: hashes it before the view opens its transaction."""

    user: User
    errors: dict[str, Any]

    def clean(self) -> dict[str, Any]:
        cleaned: dict[str, Any] = super().clean()  # type: ignore[misc]
        if not self.errors:
            self.password_hash = make_password(cleaned["password1"])
        return cleaned

    def save(self) -> None:
        replace_password(user=self.user, password_hash=self.password_hash)


class ChangePasswordForm(HashedEarly, allauth_forms.ChangePasswordForm):  # type: ignore[misc]
    pass


class SetPasswordForm(HashedEarly, allauth_forms.SetPasswordForm):  # type: ignore[misc]
    pass


class ResetPasswordForm(HashedEarly, allauth_forms.ResetPasswordKeyForm):  # type: ignore[misc]
    pass


class ChangePassword(Audited, allauth.PasswordChangeView):  # type: ignore[misc]
    action = "password.change"
    form_class = ChangePasswordForm


class SetPassword(Audited, allauth.PasswordSetView):  # type: ignore[misc]
    action = "password.set"
    form_class = SetPasswordForm


class ResetPassword(allauth.PasswordResetFromKeyView):  # type: ignore[misc]
    form_class = ResetPasswordForm
    success_url = reverse_lazy("account_login")

    def logout(self) -> None:
        """Asks before signing out. allauth calls this when someone in another account opens the link."""
        reset_path = reverse("account_reset_password_from_key", args=[self.kwargs["uidb36"], self.key])
        context = {"person": self.reset_user, "reset_path": reset_path}
        raise ImmediateHttpResponse(render(self.request, "account/password_reset_other.html", context))

    def form_valid(self, form: Form) -> HttpResponse:
        with changing_own_account(self.reset_user, "password.reset"):
            reclaim_account(user=self.reset_user)
            return cast(HttpResponse, super().form_valid(form))


def account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    context = {
        "two_factor": Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).first(),
        "provider_name": provider_name(),
        "identity": linked_identity(user),
        "memberships": user.memberships.select_related("service").order_by("service__name"),
    }
    return render(request, "account/account.html", context)


@login_not_required
def forgot_password(request: HttpRequest) -> HttpResponse:
    if not has_mail_server():
        return render(request, "account/no_mail.html")
    return cast(HttpResponse, allauth.password_reset(request))


routes = [
    path("", account, name="account"),
    path("login/", allauth.LoginView.as_view(extra_context=ENTRANCE), name="account_login"),
    path("logout/", allauth.logout, name="account_logout"),
    path("inactive/", login_not_required(allauth.account_inactive), name="account_inactive"),
    path("confirm/", allauth.reauthenticate, name="account_reauthenticate"),
    path("password/", ChangePassword.as_view(), name="account_change_password"),
    path("password/set/", SetPassword.as_view(), name="account_set_password"),
    path("password/reset/", forgot_password, name="account_reset_password"),
    path("password/reset/sent/", allauth.password_reset_done, name="account_reset_password_done"),
    re_path(
        r"^password/reset/(?P<uidb36>[0-9a-z]+)-(?P<key>[^/]+)/$",
        ResetPassword.as_view(),
        name="account_reset_password_from_key",
    ),
]
