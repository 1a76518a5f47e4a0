"""Who is acting, where, and with what role."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple
from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet

from functions_app.actions.errors import Forbidden, NotFound, Unavailable
from functions_app.database import lock_platform
from functions_app.formats.function.kinds import KINDS
from functions_app.json_types import Json
from functions_app.models import AuditEntry, Role, Service, User
from functions_app.queries.audit import entries_of_a_predecessor, find_subject_id


class PresentedKey(NamedTuple):
    """An API key as a request sends it."""

    digest: str
    # The slug of the service that the request names. Blank if it names none.
    service: str = ""


@dataclass(frozen=True)
class Actor:
    """A person, an API key or the operator, with the role that they have where they are acting."""

    # What history and the audit log call them.
    label: str
    role: Role
    # The service that every look-up starts from; None when acting on the platform itself.
    scope: Service | None
    user: User | None = None
    # The API key that this actor stands for.
    key: PresentedKey | None = None
    # The only agents that a limited call key may use. None for everyone else.
    agent_ids: frozenset[int] | None = None
    # False for a key that the database could not be asked about. It may only fetch its unrecorded results.
    confirmed: bool = True

    @property
    def service(self) -> Service:
        """The service that they act in. Raises NotFound on the platform itself."""
        if self.scope is None:
            raise NotFound("This belongs to a service. Choose one first.")
        return self.scope

    @property
    def tenant(self) -> str:
        """Whose share of the calls under way this actor's runs take. The platform's is blank."""
        if self.scope is None:
            return ""
        return self.scope.slug

    @property
    def can_edit(self) -> bool:
        return self.role >= Role.EDITOR

    @property
    def can_call(self) -> bool:
        return self.can_edit or self.role == Role.CALLER

    @property
    def can_administer(self) -> bool:
        return self.role >= Role.ADMIN

    def may_use_agent(self, id: int) -> bool:
        return self.agent_ids is None or id in self.agent_ids

    def require_calling(self) -> None:
        """Raises Forbidden unless they may call functions, which a call key may and a viewer may not."""
        if not self.confirmed:
            raise Unavailable
        if not self.can_call:
            self.require(Role.EDITOR)

    def require(self, role: Role) -> None:
        """Raises Forbidden unless they have this role or a higher one."""
        if self.role >= role:
            return
        if self.role == Role.CALLER:
            raise Forbidden("This needs a key with the scope manage. This one may only call functions.")
        raise Forbidden(f"This needs the role {role.label}, and yours is {self.role.label}.")

    @contextmanager
    def writing(self, role: Role = Role.EDITOR) -> Iterator[None]:
        """Checks the role and opens the transaction in which an action reads, writes and audits."""
        self.require(role)
        with transaction.atomic():
            if self.scope is None:
                # There may be no service yet, and two writers could lock several in different orders.
                lock_platform()
                affected = Service.objects.all()
            else:
                affected = Service.objects.filter(pk=self.scope.pk)
            # A new stamp makes every process drop what it has cached of a service. It comes first,
            # because locking these rows is also what makes a service's writers take turns.
            affected.update(stamp=uuid4())
            yield

    def audit(self, action: str, subject: str, **detail: Json) -> None:
        """Records a change that has just been made. Beside a detail `x`, `old_x` holds what it replaced."""
        entry = AuditEntry(
            service=self.scope, actor=self.label, action=action, subject=subject, detail=detail
        )
        entry.subject_id = find_subject_id(entry)
        if any(action == f"{kind.noun}.save" for kind in KINDS):
            # A new function may take over a deleted one's row, but must not inherit its entries.
            entries_of_a_predecessor(entry).update(subject_id=None)
        entry.save()


# Whoever runs the `airscript` command.
OPERATOR = Actor("operator", Role.PLATFORM_ADMIN, scope=None)


def services_of(user: User) -> QuerySet[Service]:
    """Gives the services that the user may open."""
    if user.is_platform_admin:
        return Service.objects.all()
    return Service.objects.filter(memberships__user=user)


def service_actor(user: User, slug: str) -> Actor:
    """Gives the user as an actor in that service. One that they are not in is not found."""
    service = services_of(user).filter(slug=slug).first()
    if service is None:
        raise NotFound("There is no such service.")
    if user.is_platform_admin:
        role = Role.PLATFORM_ADMIN
    else:
        role = Role(service.memberships.get(user=user).role)
    return Actor(user.email, role, service, user)


def platform_actor(user: User) -> Actor:
    """Gives a platform admin as an actor on the platform itself, outside any service."""
    if not user.is_platform_admin:
        raise Forbidden("This is for platform admins.")
    return Actor(user.email, Role.PLATFORM_ADMIN, None, user)
