"""Accounts: creating them, what platform admins do to them, and what users do to their own."""

from collections.abc import Iterator
from contextlib import contextmanager

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict, Invalid, NotFound
from functions_app.actions.inputs import one_line
from functions_app.actions.invitation_revoking import revoke_unbacked_invitations
from functions_app.actions.two_factor import discard_unused_secrets
from functions_app.json_types import Json
from functions_app.models import Role, User


def clean_email(text: str) -> str:
    """Gives an address as accounts store it, in lower case. Raises Invalid for a bad one."""
    email = one_line(text, what="The email address", max_length=254).lower()
    try:
        validate_email(email)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None
    return email


def create_user(
    actor: Actor, *, email: str, password_hash: str, platform_admin: bool = False, confirmed: bool = True
) -> User:
    """Creates an account. Get the hash from `hash_new_password`, before any transaction opens."""
    with actor.writing(Role.PLATFORM_ADMIN):
        email = clean_email(email)
        if User.objects.filter(email=email).exists():
            raise Invalid(f"{email} already has an account.")
        user = User.objects.create(
            email=email, password=password_hash, is_platform_admin=platform_admin, email_confirmed=confirmed
        )
        actor.audit("user.create", email, platform_admin=platform_admin)
        return user


def get_user(actor: Actor, id: int) -> User:
    actor.require(Role.PLATFORM_ADMIN)
    user = User.objects.filter(pk=id).first()
    if user is None:
        raise NotFound("There is no such user.")
    return user


def set_platform_admin(actor: Actor, *, id: int, admin: bool) -> None:
    with actor.writing(Role.PLATFORM_ADMIN):
        user = get_user(actor, id)
        if not admin:
            _keep_an_admin(user)
        elif not user.email_confirmed:
            raise Conflict(
                f"Nothing shows yet that this account belongs to {user.email}: a service admin passed its "
                "invitation on by hand. Give that person a reset link, and try again once they have used it."
            )
        user.is_platform_admin = admin
        user.save(update_fields=["is_platform_admin"])
        action = "user.promote" if admin else "user.demote"
        actor.audit(action, user.email)
        revoke_unbacked_invitations(actor, user)


def set_active(actor: Actor, *, id: int, active: bool) -> None:
    with actor.writing(Role.PLATFORM_ADMIN):
        user = get_user(actor, id)
        if not active:
            _keep_an_admin(user)
            _sign_out_everywhere(user)
        user.is_active = active
        user.save(update_fields=["is_active"])
        action = "user.reactivate" if active else "user.deactivate"
        actor.audit(action, user.email)
        revoke_unbacked_invitations(actor, user)


def _sign_out_everywhere(user: User) -> None:
    """Deletes the user's sessions. Django only ignores them, so a reactivation would bring them back."""
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            session.delete()


def _keep_an_admin(leaving: User) -> None:
    # Locked, because on a platform without services nothing else makes writers take turns.
    admins = User.objects.select_for_update().filter(is_platform_admin=True, is_active=True).order_by("pk")
    if list(admins) == [leaving]:
        raise Conflict(f"{leaving.email} is the last platform admin. Make someone else one first.")


def create_reset_key(actor: Actor, *, id: int) -> str:
    """Makes the key of a link that sets the user's password. It lasts until they use it or sign in."""
    with actor.writing(Role.PLATFORM_ADMIN):
        user = get_user(actor, id)
        if not user.is_active:
            raise Conflict(f"{user.email} is deactivated. Reactivate the account first.")
        actor.audit("user.reset_link", user.email)
        return f"{user_pk_to_url_str(user)}-{default_token_generator.make_token(user)}"


def turn_off_two_factor(actor: Actor, *, id: int) -> None:
    with actor.writing(Role.PLATFORM_ADMIN):
        user = get_user(actor, id)
        removed, _ = Authenticator.objects.filter(user=user).delete()
        # A set-up that was never finished has left a secret too.
        had_secrets = discard_unused_secrets(user)
        if not removed and not had_secrets:
            raise Conflict(f"{user.email} does not have two-factor on.")
        actor.audit("two_factor.turn_off", user.email)


def audit_own(user: User, action: str, **detail: Json) -> None:
    """Records what a user did to their own account. It is in no service, so the entry is the platform's."""
    Actor(user.email, Role.VIEWER, None, user).audit(action, user.email, **detail)


def remember_service(user: User, slug: str) -> None:
    """Notes the service that the user opened last, which is where signing in leads."""
    if user.last_service != slug:
        User.objects.filter(pk=user.pk).update(last_service=slug)


@contextmanager
def changing_own_account(user: User, action: str) -> Iterator[None]:
    """Opens the transaction in which allauth changes a user's account, and audits the change."""
    with transaction.atomic():
        yield
        discard_unused_secrets(user)
        audit_own(user, action)


def reclaim_account(*, user: User) -> None:
    """Confirms the address after a password reset, and unlinks single sign-on.

    Whoever had the account before must not keep a way in that needs no password.
    """
    User.objects.filter(pk=user.pk).update(email_confirmed=True)
    unlink_single_sign_on(user=user)


@transaction.atomic
def unlink_single_sign_on(*, user: User) -> None:
    unlinked, _ = SocialAccount.objects.filter(user=user).delete()
    if unlinked:
        audit_own(user, "single_sign_on.unlink")
