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
    parser.add_argument("--service", metavar="SLUG", help="the service that the key is for, made if need be")
    parser.add_argument(
        "--platform-key", action="store_true", help="print a key for all services in place of the service's"
    )


def main(options: argparse.Namespace) -> int:
    if options.service is None and not options.platform_key:
        raise UsageError("Give --service SLUG, --platform-key or both.")
    start_django()
    prepare_data()

    email = options.email.strip().lower()
    try:
        password_hash = _hash_for_new_admin(email)
        with transaction.atomic():
            if password_hash:
                _ensure_admin(email, password_hash)
            if options.service is not None:
                _ensure_service(options.service)
            if options.platform_key:
                what, key = "platform key", _new_platform_key()
            else:
                what, key = f"manage key for {options.service}", _new_manage_key(options.service)
    except ActionError as error:
        raise UsageError(str(error)) from None
    print(f"A new {what}. It is shown only this once:\n{key}")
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


def _ensure_service(slug: str) -> None:
    from functions_app.actions.actors import OPERATOR
    from functions_app.actions.inputs import require_slug
    from functions_app.actions.services import create_service
    from functions_app.models import Service

    require_slug(slug)
    if not Service.objects.filter(slug=slug).exists():
        create_service(OPERATOR, name=slug, slug=slug)


def _new_manage_key(slug: str) -> str:
    from functions_app.actions.actors import OPERATOR
    from functions_app.actions.keys import create_key
    from functions_app.actions.services import get_service

    in_service = replace(OPERATOR, scope=get_service(OPERATOR, slug))
    return create_key(in_service, name="bootstrap", scope="manage")


def _new_platform_key() -> str:
    from functions_app.actions.actors import OPERATOR
    from functions_app.actions.keys import create_key

    return create_key(OPERATOR, name="bootstrap", scope="platform")
