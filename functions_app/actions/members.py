"""Giving, changing and ending a member's role in a service."""

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict, Invalid, NotFound
from functions_app.actions.invitation_revoking import revoke_unbacked_invitations
from functions_app.models import Membership, Role, User

SERVICE_ROLES = (Role.VIEWER, Role.EDITOR, Role.ADMIN)


def get_member(actor: Actor, id: int) -> Membership:
    actor.require(Role.ADMIN)
    member = actor.service.memberships.select_related("user").filter(pk=id).first()
    if member is None:
        raise NotFound("There is no such member.")
    return member


def require_service_role(role: int) -> None:
    if role not in SERVICE_ROLES:
        raise Invalid("A service's roles are viewer, editor and service admin.")


def set_role(actor: Actor, *, user: User, role: Role) -> None:
    """Gives the user this role in the actor's service, making them a member if they are not.

    Pages reach this only for someone who is a member already: the way in is an invitation.
    """
    with actor.writing(Role.ADMIN):
        require_service_role(role)
        before = actor.service.memberships.filter(user=user).first()
        actor.service.memberships.update_or_create(user=user, defaults={"role": role})
        old_role = before.get_role_display() if before else ""
        actor.audit("member.set_role", user.email, old_role=old_role, role=role.label)


def change_role(actor: Actor, *, id: int, role: Role) -> None:
    """Changes a member's role, unless that leaves the service without an admin."""
    with actor.writing(Role.ADMIN):
        member = get_member(actor, id)
        if role != member.role:
            _keep_an_admin(member)
            set_role(actor, user=member.user, role=role)
            revoke_unbacked_invitations(actor, member.user)


def remove_member(actor: Actor, *, id: int) -> None:
    """Takes a member out of the service, unless that leaves it without an admin."""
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
