"""`airscript pull`: writes a service, or the platform's globals, into a folder."""

import argparse
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from console.cli import UsageError
from console.cli.printing import counted, in_folder, one_line
from console.cli.remote import Refusal, Remote, add_target_arguments, problems_in
from functions_app.formats.function.kinds import Kind
from functions_app.formats.service.disk import load_files
from functions_app.formats.service.folder import digest_of
from functions_app.formats.service.folder_paths import SERVICE_FILE, is_in_folder_of, kinds_among, sort_paths
from functions_app.formats.service.other_code import OTHER_CODE
from functions_app.formats.service.spellings import respelled
from functions_app.problems import Problem


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="is created if it is absent")
    add_target_arguments(parser)
    parser.add_argument(
        "--with-credentials",
        dest="credentials",
        action="store_const",
        const="include",
        default="leave_out",
        help="also write the plain values that look like credentials",
    )


def main(options: argparse.Namespace) -> int:
    remote = Remote(options.service, options.platform)
    if remote.platform and _has_agents(options.folder):
        raise UsageError(
            f"{options.folder} has agents, so it is a service's. The globals need their own folder."
        )
    try:
        options.folder.mkdir(parents=True, exist_ok=True)
        # The console's edits count as fetched only on the second round, once they are safely on disk.
        changed = _pull(remote, options.folder, options.credentials, dry_run=True)
        changed += _pull(remote, options.folder, options.credentials, dry_run=False)
    except Refusal as refusal:
        print(one_line(str(refusal)), file=sys.stderr)
        return 1
    except OSError as error:
        print(one_line(f"{error.filename}: {error.strerror}."), file=sys.stderr)
        return 1
    print(f"Changed {counted(changed, 'file')}.", file=sys.stderr)
    return 0


def _has_agents(folder: Path) -> bool:
    files, _problems = load_files(folder)
    return any(path.startswith("agents/") for path in files)


def _pull(remote: Remote, folder: Path, credentials: str, *, dry_run: bool) -> int:
    """Fetches the service into the folder, and gives the number of files changed.

    A dry run is dry only for the console: it writes the files too.
    """
    params = {
        "dry_run": dry_run,
        "shared": True,
        "service_file": True,
        "libraries": True,
        "prompts": True,
        "credentials": credentials,
    }
    answer = remote.ask_for_bundle("GET", params=params)
    changed = 0
    for verb, what in _update_folder(folder, answer["files"], answer.get("shared", {})):
        if verb != "kept":
            changed += 1
        elif dry_run:
            continue  # The second round lists it.
        print(one_line(f"{verb:8}{what}"))
    if not dry_run:
        _print_warnings(folder, problems_in(answer))
    return changed


def _print_warnings(folder: Path, warnings: list[Problem]) -> None:
    for warning in warnings:
        print(one_line(str(in_folder(folder, warning))), file=sys.stderr)
    if any(warning.code == "left_out" for warning in warnings):
        print(
            "A push keeps the values that were left out. --with-credentials pulls them too.", file=sys.stderr
        )


def _update_folder(
    folder: Path, files: Mapping[str, str], shared: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, str]]:
    """Makes the folder hold `files`, and gives a verb and a path for each thing that it does.

    Only a text that the console has had may be lost. `shared` has the digests of those, by path.
    """
    valid_paths, _ = sort_paths(files)
    if set(valid_paths) != set(files):
        raise Refusal("The answer holds a path that is no part of a service's folder. Nothing was written.")
    local = _local_files(folder, known=shared.keys(), needed=kinds_among(files))
    # On Windows and macOS, writing a prompt under one spelling and deleting the other would lose it.
    files, shared = respelled(files, like=local), respelled(shared, like=local)
    expendable = {path for path, text in local.items() if digest_of(text) in shared.get(path, ())}
    for path, text in files.items():
        if path == SERVICE_FILE and path not in local and (folder / path).exists():
            yield "kept", f"{path} (it is not the console's kind, so the service's values were not written)"
        elif local.get(path) != text:
            yield _write(folder, path, text, may_overwrite=path in expendable)
    for path in sorted(local.keys() - files.keys()):
        # An empty file stays: a pull leaves it out, even though a push carried it.
        if path in expendable and local[path]:
            _remove(folder, path)
            yield "deleted", path
        else:
            yield "kept", path


def _local_files(folder: Path, *, known: Collection[str], needed: Collection[Kind]) -> dict[str, str]:
    files, problems = load_files(folder, known=known)
    for problem in problems:
        if problem.code == OTHER_CODE and is_in_folder_of(problem.file, needed):
            advice = (
                "Nothing was written, since the console has files that belong there. Move yours elsewhere."
            )
            raise Refusal(f"{folder / problem.file}: {problem.message} {advice}")
        # Writing through a link would change a file outside the folder.
        if problem.code == "bad_path":
            raise Refusal(f"{folder / problem.file}: {problem.message}")
    return files


def _write(folder: Path, path: str, text: str, *, may_overwrite: bool) -> tuple[str, str]:
    file = folder / path
    verb = "updated" if file.exists() else "created"
    what = path
    if file.exists() and not may_overwrite:
        set_aside = _set_aside(file)
        what = f"{path} (your text is now {set_aside.name})"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return verb, what


def _set_aside(file: Path) -> Path:
    """Renames the file to the first free name of NAME.mine, NAME.mine1, NAME.mine2 and so on."""
    target = file.with_name(f"{file.name}.mine")
    number = 0
    while target.exists():
        number += 1
        target = file.with_name(f"{file.name}.mine{number}")
    return file.rename(target)


def _remove(folder: Path, path: str) -> None:
    """Deletes the file, and any folders that this leaves empty."""
    (folder / path).unlink()
    for parent in Path(path).parents[:-1]:
        with suppress(OSError):
            (folder / parent).rmdir()
