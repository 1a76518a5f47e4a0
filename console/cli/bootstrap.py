"""`airscript bootstrap`: sets the console up without a browser, and prints an API key."""

import argparse
import os
from dataclasses import replace

from django.db import transaction

from console.cli import UsageError
from console.startup import prepare_data, start_django
from functions_app.actions.errors import ActionError

PASSWORD_SETTING = "AIRSCRIPT_ADMIN_PASSWORD"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--email", required=True, help=f"the platform admin; set {PASSWORD_SETTING} too")
    parser.add_argument("--service", required=True, metavar="SLUG", help="the service that the key is for")


def main(options: argparse.Namespace) -> int:
    start_django()
    prepare_data()

    email = options.email.strip().lower()
    try:
        password_hash = _hash_for_new_admin(email)
        with transaction.atomic():
            if password_hash:
                _ensure_admin(email, password_hash)
            key = _new_key(options.service)
    except ActionError as error:
        raise UsageError(str(error)) from None
    print(f"A new manage key for {options.service}. It is shown only this once:\n{key}")
    return 0


def _hash_for_new_admin(email: str) -> str | None:
    """Hashes the password from the environment. None means that the account is there already."""
    from functions_app.actions.passwords import hash_new_password
    from functions_app.models import User

    if User.objects.filter(email=email).exists():
        return None
    password = os.environ.get(PASSWORD_SETTING)
    if not password:
        raise UsageError(f"Set {PASSWORD_SETTING} to the password for {email}.")
    return hash_new_password(password)


def _ensure_admin(email: str, password_hash: str) -> None:
    from functions_app.actions.actors import OPERATOR
    from functions_app.actions.users import create_user
    from functions_app.models import Role, User

    with OPERATOR.writing(Role.PLATFORM_ADMIN):
        # Another command may have made it while the password was being hashed.
        if not User.objects.filter(email=email).exists():
            create_user(OPERATOR, email=email, password_hash=password_hash, platform_admin=True)


def _new_key(slug: str) -> str:
    from functions_app.actions.actors import OPERATOR
    from functions_app.actions.inputs import require_slug
    from functions_app.actions.keys import create_key
    from functions_app.actions.services import create_service
    from functions_app.models import ApiKey, Service

    require_slug(slug)
    service = Service.objects.filter(slug=slug).first() or create_service(OPERATOR, name=slug, slug=slug)
    return create_key(replace(OPERATOR, scope=service), name="bootstrap", scope=ApiKey.Scope.MANAGE)
