"""`airscript backup`: writes a consistent copy of the database, even while the console is serving."""

import argparse
import sys
from pathlib import Path

from django.conf import settings

from console.backups import BackupError, write_backup
from console.cli import UsageError
from console.startup import start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="an earlier backup there is replaced")


def main(options: argparse.Namespace) -> int:
    start_django()
    try:
        write_backup(options.file)
    except OSError as error:
        raise UsageError(f"Cannot write {options.file}: {error.strerror}.") from None
    except BackupError as error:
        print(f"airscript backup: {error} No backup was written.", file=sys.stderr)
        return 1
    keys = "AIRSCRIPT_VAULT_KEYS" if settings.VAULT_KEYS else settings.VAULT_KEY_FILE
    print(f"Wrote {options.file}. It holds no key: its secrets need {keys}, so keep a copy of that apart.")
    return 0
