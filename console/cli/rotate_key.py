"""`airscript rotate-key`: encrypts every secret again, with a new key."""

import argparse
import sys

from django.conf import settings

from console.cli import UsageError
from console.startup import require_data, start_django
from functions_app.actions.errors import ActionError

NO_KEY = (
    "The vault has no key here. If the server has AIRSCRIPT_VAULT_KEYS, set it for this command too. "
    "Otherwise put vault.keys back, or pass --replace-lost-key and enter every secret again."
)
NO_NEW_KEY = (
    "AIRSCRIPT_VAULT_KEYS holds one key, so there is nothing to rotate to. Make another, as with "
    "`openssl rand -base64 48`, put it first, restart the servers, and run this again."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--replace-lost-key", action="store_true", help="go on although there is no old key")


def main(options: argparse.Namespace) -> int:
    start_django()
    require_data()
    from functions_app.actions.actors import OPERATOR
    from functions_app.actions.vault import rotate_key
    from vault.keyring import key_file_fault, key_ring

    if not key_ring() and not options.replace_lost_key:
        if fault := key_file_fault():
            raise UsageError(f"{fault} {NO_KEY}")
        raise UsageError(NO_KEY)
    if len(settings.VAULT_KEYS) == 1:
        raise UsageError(NO_NEW_KEY)
    try:
        rotation = rotate_key(OPERATOR)
    except ActionError as error:
        print(f"airscript rotate-key: {error}", file=sys.stderr)
        return 1
    print(f"Values encrypted again with the key {rotation.key_id}: {rotation.moved:,}.")
    if settings.VAULT_KEYS:
        print("Keep the old keys in AIRSCRIPT_VAULT_KEYS for as long as you keep backups that need them.")
    else:
        print(f"Back up {settings.VAULT_KEY_FILE} now. It holds the new key and the old ones.")
    if rotation.unreadable:
        print(
            f"Values that cannot be decrypted: {rotation.unreadable:,}. Platform, Vault lists them.",
            file=sys.stderr,
        )
        return 1
    return 0
