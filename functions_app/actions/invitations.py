"""Invitations, the only way into a service.

An account's address proves nothing, since any service admin can invite one and redeem the link.
So no role is ever given to an address: it goes to whoever holds the link.
"""

import secrets
from dataclasses import replace
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.actions.digests import digest
from functions_app.actions.errors import Forbidden, Invalid, NotFound
from functions_app.actions.members import require_service_role
from functions_app.actions.passwords import hash_new_password
from functions_app.actions.users import clean_email, create_user
from functions_app.limits import limits
from functions_app.models import Invitation, Role, User


def invite(actor: Actor, *, email: str, role: Role) -> tuple[Invitation, str]:
    """Creates an invitation, and gives it with its link's token, which is not kept.

    An earlier link for the address stops working.
    """
    with actor.writing(Role.ADMIN):
        if actor.user is None:
            raise Forbidden("Only a person can invite someone.")
        require_service_role(role)
        email = clean_email(email)
        if actor.service.memberships.filter(user__email=email).exists():
            raise Invalid(f"{email} is already a member.")
        actor.service.invitations.filter(email=email).delete()
        token = secrets.token_urlsafe(32)
        invitation = actor.service.invitations.create(
            email=email,
            role=role,
            digest=digest(token),
            invited_by=actor.user,
            expires_at=timezone.now() + timedelta(days=limits().invitation_days),
        )
        actor.audit("invitation.create", email, role=role.label)
        return invitation, token


def note_mailed(actor: Actor, *, id: int) -> None:
    """Records that the link went by mail alone, so that redeeming it confirms the address."""
    with actor.writing(Role.ADMIN):
        actor.service.invitations.filter(pk=id).update(mailed=True)


def invitation_for(token: str) -> Invitation:
    """Gives the invitation that a link's token stands for. Raises NotFound if it is gone or has expired."""
    return _usable(Invitation.objects.filter(digest=digest(token)))


def redeem_invitation(*, id: int, user: User | None = None, password: str | None = None) -> Invitation:
    """Makes whoever has shown the invitation's link a member of its service.

    Without `user`, it first creates the invited account, with `password`.
    """
    matching = Invitation.objects.filter(pk=id)
    # The link is the authority here, and creating an account takes this role.
    guest = Actor(_usable(matching).email, Role.PLATFORM_ADMIN, scope=None)
    password_hash = hash_new_password(password)
    with guest.writing(Role.PLATFORM_ADMIN):
        # Checked again, now that nobody else can be redeeming it.
        invitation = _usable(matching)
        if user is None:
            confirmed = invitation.mailed or invitation.invited_by.is_platform_admin
            user = create_user(
                guest, email=invitation.email, password_hash=password_hash, confirmed=confirmed
            )
        if user.email != invitation.email:
            raise Forbidden(f"This invitation is for {invitation.email}, not for {user.email}.")
        invitation.service.memberships.get_or_create(user=user, defaults={"role": invitation.role})
        matching.delete()
        replace(guest, scope=invitation.service).audit(
            "member.join",
            user.email,
            role=invitation.get_role_display(),
            invited_by=invitation.invited_by.email,
        )
        return invitation


def _usable(matching: QuerySet[Invitation]) -> Invitation:
    invitation = matching.select_related("service", "invited_by").first()
    if invitation is None:
        raise NotFound("This invitation was used, revoked or replaced, or its link is incomplete.")
    if invitation.expired:
        raise NotFound(f"This invitation has expired. Ask {invitation.invited_by.email} for a new one.")
    return invitation
