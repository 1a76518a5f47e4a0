"""Platform > Users."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from allauth.mfa.models import Authenticator
from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from console.accounts import reset_link
from console.links import link
from console.pages.forms import form_page, posted, refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.users import (
    create_reset_key,
    get_user,
    set_active,
    set_platform_admin,
    turn_off_two_factor,
)
from functions_app.models import Service, User
from functions_app.models.names import labelled

PAGE_SIZE = 50


class Change(NamedTuple):
    """Something that can be done to an account, with the texts of its page. `{}` stands for the address."""

    action: Callable[..., None]
    question: str
    intro: str
    submit: str
    done: str
    danger: bool = True
    # In place of `intro`, for a change to one's own account that one cannot take back.
    own_intro: str = ""


CHANGES = {
    "promote": Change(
        partial(set_platform_admin, admin=True),
        "Make {} a platform admin?",
        "They will be able to do everything, in every service.",
        "Make platform admin",
        "{} is now a platform admin.",
        danger=False,
    ),
    "demote": Change(
        partial(set_platform_admin, admin=False),
        "End platform admin for {}?",
        "They keep their roles in the services of which they are a member.",
        "End platform admin",
        "{} is no longer a platform admin.",
        own_intro="This is you. You keep only your roles as a member, and only another platform admin can "
        "undo that.",
    ),
    "deactivate": Change(
        partial(set_active, active=False),
        "Deactivate {}?",
        "They lose all access at once, and their open invitations are revoked. "
        "Their roles are kept for a reactivation. API keys that they created go on working.",
        "Deactivate",
        "Deactivated {}.",
        own_intro="This is you. You are signed out at once, and only another platform admin can undo that. "
        "Your open invitations are revoked. API keys that you created go on working.",
    ),
    "reactivate": Change(
        partial(set_active, active=True),
        "Reactivate {}?",
        "They can sign in again, with the roles that they had.",
        "Reactivate",
        "Reactivated {}.",
        danger=False,
    ),
    "two-factor-off": Change(
        turn_off_two_factor,
        "Turn off two-factor for {}?",
        "For someone who has lost both their authenticator app and their recovery codes. "
        "Make sure that it is really they who ask: their password alone will sign them in.",
        "Turn off two-factor",
        "Turned off two-factor for {}.",
    ),
}


def users(request: HttpRequest, actor: Actor) -> HttpResponse:
    query = request.GET.get("q", "").replace("\0", "").strip()
    found = (
        User.objects.filter(email__contains=query.lower())
        .annotate(two_factor=Exists(Authenticator.objects.filter(user=OuterRef("pk"))))
        .prefetch_related("memberships")
        .order_by("email")
    )
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    # Each membership gets a service whose label is worked out already, which spares its queries.
    services = {service.pk: service for service in labelled(Service.objects.all())}
    for person in page:
        for membership in person.memberships.all():
            membership.service = services[membership.service_id]
    return render(request, "platform/users.html", {"page": page, "query": query})


def change_user(request: HttpRequest, actor: Actor, id: int, change: Change) -> HttpResponse:
    user = get_user(actor, id)
    back = link(actor, "users")
    form = forms.Form(posted(request))
    if form.is_valid():
        with refusals_on(form):
            change.action(actor, id=id)
            messages.success(request, change.done.format(user.email))
            if user == actor.user:
                return redirect("home")
            return redirect(back)
    title = change.question.format(user.email)
    return form_page(
        request,
        form,
        title=title,
        intro=_intro(actor, user, change),
        submit=change.submit,
        danger=change.danger,
        cancel=back,
    )


def _intro(actor: Actor, user: User, change: Change) -> str:
    intro = change.intro
    if user == actor.user and change.own_intro:
        intro = change.own_intro
    if change is CHANGES["demote"] and not user.memberships.exists():
        intro += " This account is a member of no service, so it will have access to none."
    return intro


def new_reset_link(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    person = get_user(actor, id)
    form = forms.Form(posted(request))
    url = None
    if form.is_valid():
        with refusals_on(form):
            url = reset_link(request, create_reset_key(actor, id=id))
    return render(request, "platform/reset_link.html", {"form": form, "person": person, "url": url})


routes = [
    path("users/", users, name="users"),
    path("users/<int:id>/reset-link/", new_reset_link, name="reset_link"),
    *(
        path(f"users/<int:id>/{name}/", change_user, {"change": change}, name=f"user_{name}")
        for name, change in CHANGES.items()
    ),
]
