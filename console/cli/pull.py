"""`airscript pull`: writes a service into a folder."""

import argparse
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from console.cli.printing import counted, one_line
from console.cli.remote import Refusal, ask_for_bundle
from functions_app.formats.folder import digest_of, load_files
from functions_app.formats.folder_paths import sort_paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="is created if it is absent")


def main(options: argparse.Namespace) -> int:
    try:
        options.folder.mkdir(parents=True, exist_ok=True)
        local = _local_files(options.folder)
        answer = ask_for_bundle("GET")
        changed = _write(options.folder, local, answer["files"]) + _remove(options.folder, local, answer)
    except Refusal as refusal:
        print(one_line(str(refusal)), file=sys.stderr)
        return 1
    except OSError as error:
        print(one_line(f"{error.filename}: {error.strerror}."), file=sys.stderr)
        return 1
    print(f"Changed {counted(changed, 'file')}.", file=sys.stderr)
    return 0


def _local_files(folder: Path) -> dict[str, str]:
    files, problems = load_files(folder)
    # Writing through a link would change a file outside the folder.
    if link := next((problem for problem in problems if problem.code == "bad_path"), None):
        raise Refusal(f"{folder / link.file}: {link.message}")
    return files


def _write(folder: Path, local: Mapping[str, str], files: Mapping[str, str]) -> int:
    if set(sort_paths(files)[0]) != set(files):
        raise Refusal("The answer holds a path that is no part of a service's folder. Nothing was written.")
    changed = [path for path, text in files.items() if local.get(path) != text]
    for path in changed:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(files[path].encode())
        print(one_line(f"{'updated' if path in local else 'created':8}{path}"))
    return len(changed)


def _remove(folder: Path, local: Mapping[str, str], answer: Mapping[str, Mapping[str, str]]) -> int:
    """Only files that the console once had just so: any other may be work that was never pushed."""
    removed = 0
    for path in sorted(local.keys() - answer["files"].keys()):
        if _is_spent(path, local[path], answer["deleted"]):
            (folder / path).unlink()
            for parent in Path(path).parents[:-1]:
                with suppress(OSError):
                    (folder / parent).rmdir()
            removed += 1
        print(one_line(f"{'kept' if (folder / path).exists() else 'deleted':8}{path}"))
    return removed


def _is_spent(path: str, text: str, deleted: Mapping[str, str]) -> bool:
    # The console keeps only the normal form of a config.yaml, so its digest cannot be compared.
    return path in deleted and (path.endswith("/config.yaml") or deleted[path] == digest_of(text))
