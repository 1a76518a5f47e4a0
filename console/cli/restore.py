"""`airscript restore`: puts a backup in the database's place."""

import argparse
import sys
from pathlib import Path

from console.backups import BackupError, restore_backup
from console.cli import UsageError
from console.startup import key_warning, prepare_data, start_django, using_data_alone


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="what `airscript backup` wrote")


def main(options: argparse.Namespace) -> int:
    start_django()
    try:
        with using_data_alone():
            replaced = restore_backup(options.file)
            prepare_data()
    except OSError as error:
        raise UsageError(f"Cannot use {error.filename or options.file}: {error.strerror}.") from None
    except BackupError as error:
        print(f"airscript restore: {error} Nothing was changed.", file=sys.stderr)
        return 1
    print(f"Restored {options.file}.")
    if replaced:
        print(f"The database that it replaced is in {replaced}.")
    if warning := key_warning():
        print(warning, file=sys.stderr)
    return 0
