"""Where an invitation's link leads."""

from allauth.account.adapter import get_adapter
from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from console.pages.accounts.single_sign_on import provider_name, to_provider
from console.pages.forms import SecretInput, posted, refusals_on
from functions_app.actions.invitations import invitation_for, redeem_invitation
from functions_app.models import Invitation, User


class NewAccountForm(forms.Form):
    password = forms.CharField(
        label="Choose a password", strip=False, widget=SecretInput(), help_text="At least 8 characters."
    )


@login_not_required
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    """Shows an invitation, or accepts it. Only a POST does that, since mail scanners open links."""
    found = invitation_for(token)
    home = reverse("service:functions", args=[found.service.slug])
    form = None
    if request.user.is_authenticated:
        if request.method == "POST":
            redeem_invitation(id=found.pk, user=request.user)
            return _welcome(request, found, home)
    elif not User.objects.filter(email=found.email).exists():
        if "single_sign_on" in request.POST:
            return to_provider(request, invitation=found.pk, then=home)
        form = NewAccountForm(posted(request))
        if form.is_valid():
            with refusals_on(form):
                redeem_invitation(id=found.pk, password=form.cleaned_data["password"])
                get_adapter(request).login(request, User.objects.get(email=found.email))
                return _welcome(request, found, home)
    context = {"invitation": found, "form": form, "provider_name": provider_name()}
    return render(request, "account/invitation.html", context)


def _welcome(request: HttpRequest, accepted: Invitation, home: str) -> HttpResponse:
    messages.success(request, f"You have joined {accepted.service.name}.")
    return redirect(home)
