"""Revoking invitations: one by hand, or all that an inviter no longer has the right to make."""

from dataclasses import replace

from functions_app.actions.actors import Actor
from functions_app.actions.errors import NotFound
from functions_app.models import Invitation, Role, User


def get_invitation(actor: Actor, id: int) -> Invitation:
    actor.require(Role.ADMIN)
    invitation = actor.service.invitations.filter(pk=id).first()
    if invitation is None:
        raise NotFound("There is no such invitation. It may have been accepted or revoked already.")
    return invitation


def revoke_invitation(actor: Actor, *, id: int) -> None:
    with actor.writing(Role.ADMIN):
        _revoke(actor, get_invitation(actor, id))


def revoke_unbacked_invitations(actor: Actor, inviter: User) -> None:
    """Revokes the invitations that the inviter could not make any more.

    Call it after a loss of rights, so that nobody comes back in through a link that they made earlier.
    """
    if inviter.is_active and inviter.is_platform_admin:
        return
    unbacked = inviter.invitations_sent.select_related("service")
    if inviter.is_active:
        still_administered = inviter.memberships.filter(role=Role.ADMIN).values("service")
        unbacked = unbacked.exclude(service__in=still_administered)
    for invitation in unbacked:
        _revoke(replace(actor, scope=invitation.service), invitation)


def _revoke(actor: Actor, invitation: Invitation) -> None:
    invitation.delete()
    actor.audit("invitation.revoke", invitation.email, role=invitation.get_role_display())
