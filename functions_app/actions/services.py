"""Services, and the accounts and roles in them."""

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from functions_app.actions.actors import OPERATOR, Actor, service_actor
from functions_app.actions.errors import Conflict, Invalid, NotFound
from functions_app.actions.inputs import free_slug, one_line, require_slug
from functions_app.actions.passwords import hash_new_password
from functions_app.actions.sample import add_sample
from functions_app.actions.table_locks import hold_back_calls
from functions_app.models import Role, Service, User
from vault.store import discard

SERVICE_ROLES = (Role.VIEWER, Role.EDITOR, Role.ADMIN)


def create_service(actor: Actor, *, name: str, slug: str | None = None) -> Service:
    with actor.writing(Role.PLATFORM_ADMIN):
        name = one_line(name, what="The service's name", max_length=100)
        slug = slug or free_slug(name, Service.objects.all(), fallback="service")
        require_slug(slug)
        if Service.objects.filter(slug=slug).exists():
            raise Invalid(f"There is already a service with the slug {slug}.")
        service = Service.objects.create(name=name, slug=slug)
        actor.audit("service.create", slug, name=name)
        return service


def get_service(actor: Actor, slug: str) -> Service:
    actor.require(Role.PLATFORM_ADMIN)
    service = Service.objects.filter(slug=slug).first()
    if service is None:
        raise NotFound("There is no such service.")
    return service


def rename_service(actor: Actor, *, slug: str, name: str) -> Service:
    """The slug stays, so links and bookmarks go on working."""
    with actor.writing(Role.PLATFORM_ADMIN):
        service = get_service(actor, slug)
        old_name = service.name
        service.name = one_line(name, what="The service's name", max_length=100)
        if service.name != old_name:
            service.save(update_fields=["name"])
            actor.audit("service.rename", slug, old_name=old_name, name=service.name)
        return service


def delete_service(actor: Actor, *, slug: str) -> None:
    with actor.writing(Role.PLATFORM_ADMIN):
        service = get_service(actor, slug)
        hold_back_calls()
        for agent in service.agents.all():
            discard(agent.vault_owner)
        service.delete()
        actor.audit("service.delete", slug, name=service.name)


def clean_email(text: str) -> str:
    email = one_line(text, what="The email address", max_length=254).lower()
    try:
        validate_email(email)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None
    return email


def create_user(actor: Actor, *, email: str, password: str | None, platform_admin: bool = False) -> User:
    """Creates an account. Within a transaction, use `store_user` with a hash that was made before it."""
    actor.require(Role.PLATFORM_ADMIN)
    password_hash = hash_new_password(password)
    return store_user(actor, email=email, password_hash=password_hash, platform_admin=platform_admin)


def store_user(
    actor: Actor, *, email: str, password_hash: str, platform_admin: bool = False, confirmed: bool = True
) -> User:
    with actor.writing(Role.PLATFORM_ADMIN):
        email = clean_email(email)
        if User.objects.filter(email=email).exists():
            raise Invalid(f"{email} already has an account.")
        user = User.objects.create(
            email=email, password=password_hash, is_platform_admin=platform_admin, email_confirmed=confirmed
        )
        actor.audit("user.create", email, platform_admin=platform_admin)
        return user


def require_service_role(role: int) -> None:
    if role not in SERVICE_ROLES:
        raise Invalid("A service's roles are viewer, editor and service admin.")


def set_role(actor: Actor, *, user: User, role: Role) -> None:
    """Pages reach this only for someone who is a member already: the way in is an invitation."""
    with actor.writing(Role.ADMIN):
        require_service_role(role)
        before = actor.service.memberships.filter(user=user).first()
        actor.service.memberships.update_or_create(user=user, defaults={"role": role})
        old_role = before.get_role_display() if before else ""
        actor.audit("member.set_role", user.email, old_role=old_role, role=role.label)


def set_up_console(*, email: str, password: str, service_name: str, with_sample: bool) -> Actor:
    """Creates the first admin and the first service, and gives the one acting in the other."""
    password_hash = hash_new_password(password)
    with OPERATOR.writing(Role.PLATFORM_ADMIN):
        if User.objects.exists():
            raise Conflict("This console is already set up. Sign in instead.")
        user = store_user(OPERATOR, email=email, password_hash=password_hash, platform_admin=True)
        actor = service_actor(user, create_service(OPERATOR, name=service_name).slug)
        if with_sample:
            add_sample(actor)
        return actor
