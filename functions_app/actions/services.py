"""Services, and the accounts and roles in them."""

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from functions_app.actions.actors import OPERATOR, Actor, service_actor
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.inputs import free_slug, one_line, require_slug
from functions_app.actions.sample import add_sample
from functions_app.models import Role, Service, User


def create_service(actor: Actor, *, name: str, slug: str | None = None) -> Service:
    with actor.writing(Role.PLATFORM_ADMIN):
        name = one_line(name, what="The service's name", max_length=100)
        slug = slug or free_slug(name, Service.objects.all(), fallback="service")
        require_slug(slug)
        if Service.objects.filter(slug=slug).exists():
            raise Invalid(f"There is already a service with the slug {slug}.")
        actor.audit("service.create", slug)
        return Service.objects.create(name=name, slug=slug)


def create_user(actor: Actor, *, email: str, password: str, platform_admin: bool = False) -> User:
    with actor.writing(Role.PLATFORM_ADMIN):
        user = User(email=email.strip().lower(), is_platform_admin=platform_admin)
        try:
            validate_email(user.email)
            validate_password(password, user)
        except ValidationError as error:
            raise Invalid(" ".join(error.messages)) from None
        if User.objects.filter(email=user.email).exists():
            raise Invalid(f"{user.email} already has an account.")
        user.set_password(password)
        user.save()
        actor.audit("user.create", user.email, platform_admin=platform_admin)
        return user


def set_role(actor: Actor, *, user: User, role: Role) -> None:
    with actor.writing(Role.ADMIN):
        if role > Role.ADMIN:
            raise Invalid("A service's roles are viewer, editor and service admin.")
        actor.service.memberships.update_or_create(user=user, defaults={"role": role})
        actor.audit("member.set_role", user.email, role=role.label)


def set_up_console(*, email: str, password: str, service_name: str, with_sample: bool) -> Actor:
    """Creates the first admin and the first service, and gives the one acting in the other."""
    with OPERATOR.writing(Role.PLATFORM_ADMIN):
        if User.objects.exists():
            raise Conflict("This console is already set up. Sign in instead.")
        user = create_user(OPERATOR, email=email, password=password, platform_admin=True)
        actor = service_actor(user, create_service(OPERATOR, name=service_name).slug)
        if with_sample:
            add_sample(actor)
        return actor
