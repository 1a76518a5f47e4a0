"""`airscript pull`: writes a service into a folder."""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from console.cli.printing import counted, one_line
from console.cli.remote import Refusal, ask_for_bundle
from functions_app.formats.service.folder import digest_of, load_files
from functions_app.formats.service.folder_paths import sort_paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="is created if it is absent")


def main(options: argparse.Namespace) -> int:
    changed = 0
    try:
        options.folder.mkdir(parents=True, exist_ok=True)
        # The console's edits count as fetched only on the second round, once they are safely on disk.
        for dry_run in (True, False):
            answer = ask_for_bundle("GET", params={"dry_run": dry_run, "shared": True})
            for verb, what in _bring(options.folder, answer["files"], answer.get("shared", {})):
                changed += verb != "kept"
                if verb != "kept" or not dry_run:
                    print(one_line(f"{verb:8}{what}"))
    except Refusal as refusal:
        print(one_line(str(refusal)), file=sys.stderr)
        return 1
    except OSError as error:
        print(one_line(f"{error.filename}: {error.strerror}."), file=sys.stderr)
        return 1
    print(f"Changed {counted(changed, 'file')}.", file=sys.stderr)
    return 0


def _bring(
    folder: Path, files: Mapping[str, str], shared: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, str]]:
    """Makes the folder hold `files`. Only a text that the console has had may be lost."""
    if set(sort_paths(files)[0]) != set(files):
        raise Refusal("The answer holds a path that is no part of a service's folder. Nothing was written.")
    local = _local_files(folder)
    spent = {path for path, text in local.items() if digest_of(text) in shared.get(path, ())}
    for path, text in files.items():
        if local.get(path) != text:
            yield _write(folder, path, text, is_spent=path in spent)
    for path in sorted(local.keys() - files.keys()):
        # A pull leaves out an empty file that a push carried.
        yield _remove(folder, path) if path in spent and local[path] else ("kept", path)


def _local_files(folder: Path) -> dict[str, str]:
    files, problems = load_files(folder)
    # Writing through a link would change a file outside the folder.
    if link := next((problem for problem in problems if problem.code == "bad_path"), None):
        raise Refusal(f"{folder / link.file}: {link.message}")
    return files


def _write(folder: Path, path: str, text: str, *, is_spent: bool) -> tuple[str, str]:
    file = folder / path
    verb = "updated" if file.exists() else "created"
    if file.exists() and not is_spent:
        path += f" (your text is now {_set_aside(file).name})"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return verb, path


def _set_aside(file: Path) -> Path:
    names = (file.with_name(f"{file.name}.mine{number or ''}") for number in count())
    return file.rename(next(name for name in names if not name.exists()))


def _remove(folder: Path, path: str) -> tuple[str, str]:
    (folder / path).unlink()
    for parent in Path(path).parents[:-1]:
        with suppress(OSError):
            (folder / parent).rmdir()
    return "deleted", path
