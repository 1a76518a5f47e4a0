"""Changing and ending a member's role."""

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict, NotFound
from functions_app.actions.invitations import revoke_unbacked_invitations
from functions_app.actions.services import set_role
from functions_app.models import Membership, Role


def get_member(actor: Actor, id: int) -> Membership:
    actor.require(Role.ADMIN)
    member = actor.service.memberships.select_related("user").filter(pk=id).first()
    if member is None:
        raise NotFound("There is no such member.")
    return member


def change_role(actor: Actor, *, id: int, role: Role) -> None:
    with actor.writing(Role.ADMIN):
        member = get_member(actor, id)
        if role != member.role:
            _keep_an_admin(member)
            set_role(actor, user=member.user, role=role)
            revoke_unbacked_invitations(actor, member.user)


def remove_member(actor: Actor, *, id: int) -> None:
    with actor.writing(Role.ADMIN):
        member = get_member(actor, id)
        _keep_an_admin(member)
        member.delete()
        actor.audit("member.remove", member.user.email, role=member.get_role_display())
        revoke_unbacked_invitations(actor, member.user)


def _keep_an_admin(leaving: Membership) -> None:
    admins = Membership.objects.filter(service=leaving.service_id, role=Role.ADMIN, user__is_active=True)
    if list(admins) == [leaving]:
        raise Conflict(
            f"{leaving.user.email} is this service's last admin. Make someone else a service admin first."
        )
