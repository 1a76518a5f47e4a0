"""Hashing a password, which is slow on purpose. Do it before any transaction: on SQLite, calls would wait."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from functions_app.actions.errors import Conflict, Invalid
from functions_app.models import User


def hash_new_password(password: str | None) -> str:
    """Checks that the password is strong enough, and gives its hash. None gives one that nothing matches."""
    try:
        if password is not None:
            validate_password(password)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None
    return make_password(password)


def replace_password(*, user: User, password_hash: str) -> None:
    """Replaces the password that `user` was loaded with, so that a change under way cannot undo a reset."""
    replaced = User.objects.filter(pk=user.pk, password=user.password).update(password=password_hash)
    if not replaced:
        raise Conflict("This account's password was changed a moment ago, so yours was not saved.")
    user.password = password_hash
