"""First run: the link that `serve` prints creates the admin and the first service."""

from datetime import timedelta

from django import forms
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from console.links import link
from console.pages.forms import SecretInput, posted, refusals_on
from functions_app.actions.errors import NotFound
from functions_app.actions.services import set_up_console
from functions_app.models import User

SALT = "first run"


class FirstRunForm(forms.Form):
    email = forms.EmailField(label="Your email", widget=forms.EmailInput({"autofocus": True}))
    password = forms.CharField(strip=False, widget=SecretInput(), help_text="At least 8 characters.")
    service_name = forms.CharField(
        max_length=100, help_text="A service is the workspace of one company, product or customer."
    )
    with_sample = forms.BooleanField(label="Add a sample agent and document", required=False, initial=True)


def setup_path() -> str:
    """Gives the path of a new link to the first run, which works for a day."""
    return reverse("first_run", args=[signing.dumps("", salt=SALT)])


@login_not_required
def first_run(request: HttpRequest, token: str) -> HttpResponse:
    if User.objects.exists():
        raise NotFound("This console is already set up, so this link no longer works.")
    try:
        signing.loads(token, salt=SALT, max_age=timedelta(days=1))
    except signing.BadSignature:
        raise NotFound("This link is incomplete or has expired. Restart the server for a new one.") from None
    form = FirstRunForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            actor = set_up_console(**form.cleaned_data)
            login(request, actor.user)
            return redirect(link(actor, "functions"))
    return render(request, "first_run.html", {"form": form})
