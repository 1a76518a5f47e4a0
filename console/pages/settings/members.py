"""Settings > Members: who is in the service, and who is invited."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse

from console.accounts import has_mail_server, mail, public_link
from console.links import link
from console.pages.forms import form_page, posted, refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.invitation_revoking import get_invitation, revoke_invitation
from functions_app.actions.invitations import invite, note_mailed
from functions_app.actions.members import change_role, get_member, remove_member
from functions_app.models import Invitation, Role, User
from functions_app.outbound.mail import MailFailure

ROLE_SUMMARIES = {
    Role.VIEWER: "reads functions, agents and runs, and changes nothing",
    Role.EDITOR: "also edits and runs functions and agents, and fills in variables",
    Role.ADMIN: "also manages members, API keys, connections and the other settings",
}


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(
        choices=[(role.value, f"{role.label}: {summary}") for role, summary in ROLE_SUMMARIES.items()],
        coerce=lambda value: Role(int(value)),
        initial=Role.EDITOR.value,
        widget=forms.RadioSelect({"class": "choices"}),
    )


class InviteForm(RoleForm):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autofocus": True}))

    field_order = ["email"]


def members(request: HttpRequest, actor: Actor) -> HttpResponse:
    context: dict[str, object] = {
        "members": actor.service.memberships.select_related("user").order_by("user__email"),
        "invitations": [],
    }
    if actor.can_administer:
        context["invitations"] = actor.service.invitations.select_related("invited_by")
    return render(request, "settings/members.html", context)


def new_invitation(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.ADMIN)
    form = InviteForm(posted(request), initial=request.GET.dict())
    if form.is_valid():
        with refusals_on(form):
            invitation, token = invite(actor, **form.cleaned_data)
            return _deliver(request, actor, invitation, token)
    context = {"form": form, "by_mail": has_mail_server()}
    return render(request, "settings/invite.html", context)


def _deliver(request: HttpRequest, actor: Actor, invitation: Invitation, token: str) -> HttpResponse:
    """Mails the invitation's link. Where that cannot be done, shows it to be passed on by hand."""
    context = {"invitation": invitation, "url": public_link(request, reverse("invitation", args=[token]))}
    if has_mail_server():
        subject = f"Join {actor.service.name} on AirScript Console"
        try:
            mail(invitation.email, subject, "account/email/invitation.txt", **context)
        except MailFailure as failure:
            context["failure"] = str(failure)
        else:
            note_mailed(actor, id=invitation.pk)
            messages.success(request, f"Sent an invitation to {invitation.email}.")
            return redirect(link(actor, "members"))
    # Shown in this very answer. After a redirect, it would have to be kept somewhere.
    return render(request, "settings/invite.html", context)


def revoke(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    email = get_invitation(actor, id).email
    back = link(actor, "members")
    if request.method == "POST":
        revoke_invitation(actor, id=id)
        messages.success(request, f"Revoked the invitation for {email}.")
        return redirect(back)
    title = f"Revoke the invitation for {email}?"
    intro = "Its link stops working at once."
    return form_page(request, None, title=title, intro=intro, submit="Revoke", danger=True, cancel=back)


def role(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    member = get_member(actor, id)
    back = link(actor, "members")
    form = RoleForm(posted(request), initial={"role": member.role})
    if form.is_valid():
        with refusals_on(form):
            change_role(actor, id=id, **form.cleaned_data)
            messages.success(request, f"Saved the role of {member.user.email}.")
            return redirect(back)
    title = f"Role of {member.user.email}"
    intro = _role_caveat(actor, member.user)
    return form_page(request, form, title=title, intro=intro, submit="Save role", cancel=back)


def _role_caveat(actor: Actor, user: User) -> str:
    if user.is_platform_admin:
        return "This account is a platform admin, and can do everything here whatever its role."
    if user == actor.user:
        return "This is your own role. If you lower it, only another admin can raise it again."
    return ""


def remove(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    user = get_member(actor, id).user
    back = link(actor, "members")
    form = forms.Form(posted(request))
    if form.is_valid():
        with refusals_on(form):
            remove_member(actor, id=id)
            messages.success(request, f"Removed {user.email}.")
            if user == actor.user:
                return redirect("home")
            return redirect(back)
    intro = _removal_effect(actor, user)
    key_names = actor.service.keys.filter(created_by=user.email).values_list("name", flat=True)
    if key_names:
        intro += (
            f" The API keys that this account created work until you revoke them: {', '.join(key_names)}."
        )
    return form_page(
        request, form, title=f"Remove {user.email}?", intro=intro, submit="Remove", danger=True, cancel=back
    )


def _removal_effect(actor: Actor, user: User) -> str:
    service = actor.service.label
    if user.is_platform_admin:
        return f"This account is a platform admin, so it can still do everything in {service}."
    if user == actor.user:
        return f"This is you. You lose access to {service} at once, and your open invitations are revoked."
    return f"They lose access to {service} at once, and their open invitations are revoked."


routes = [
    path("members/", members, name="members"),
    path("members/invite/", new_invitation, name="invite"),
    path("members/invitations/<int:id>/revoke/", revoke, name="revoke_invitation"),
    path("members/<int:id>/role/", role, name="member_role"),
    path("members/<int:id>/remove/", remove, name="remove_member"),
]
