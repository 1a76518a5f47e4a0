"""Reading a folder's files from disk, without following a link."""

from collections.abc import Collection, Iterator
from pathlib import Path

from functions_app.formats.service.folder_paths import (
    SERVICE_FILE,
    file_problem,
    is_worth_entering,
    sort_paths,
)
from functions_app.formats.service.other_code import without_other_code
from functions_app.formats.service.variables import is_manifest
from functions_app.formats.text import FileError, decode_file
from functions_app.limits import limits
from functions_app.problems import Problem


def load_files(
    directory: Path, *, agent: str = "", known: Collection[str] = ()
) -> tuple[dict[str, str], list[Problem]]:
    """Reads the format's own files from disk, and no others.

    With `agent`, the directory is that agent's folder, not a service's.
    `known` has the paths of the console's libraries and prompts. A folder with one of them is surely ours.
    """
    problems: list[Problem] = []
    prefix = f"agents/{agent}/" if agent else ""
    found = list(_walk(directory, prefix, problems))
    paths, near_misses = sort_paths(found)
    files = {}
    for path in paths:
        on_disk = directory / path.removeprefix(prefix)
        if on_disk.is_symlink():
            problems.append(_link_problem(path))
            continue
        try:
            files[path] = read_file(on_disk, file=path)
        except FileError as error:
            problems.append(error.problem)
    if is_manifest(files.get(SERVICE_FILE, "")):
        del files[SERVICE_FILE]
    return without_other_code(files, problems + near_misses, found, known)


def _walk(directory: Path, prefix: str, problems: list[Problem]) -> Iterator[str]:
    """Lists files, entering only the folders that matter, so a repository's other content costs nothing."""
    try:
        entries = [(entry, entry.is_dir()) for entry in directory.iterdir()]
    except OSError as error:
        message = f"This folder cannot be read: {error.strerror}."
        problems.append(file_problem(prefix or ".", "unreadable", message))
        return
    for entry, is_folder in entries:
        path = prefix + entry.name
        if not is_folder:
            yield path
        elif is_worth_entering(path):
            if entry.is_symlink():
                problems.append(_link_problem(path))
            else:
                yield from _walk(entry, f"{path}/", problems)


def read_file(path: Path, *, file: str) -> str:
    """Reads a plain file within the size limit. Raises FileError, whose problem is named `file`."""
    try:
        if not path.is_file():
            raise FileError(_link_problem(file))
        with path.open("rb") as stream:
            return decode_file(stream.read(limits().file_bytes + 1), file=file)
    except OSError as error:
        message = f"This file cannot be read: {error.strerror}."
        raise FileError(file_problem(file, "unreadable", message)) from None


def _link_problem(path: str) -> Problem:
    # Following one would let a commit send any file of the CI machine to the console.
    message = "This is a link or a special file. Put the real thing in its place."
    return file_problem(path, "bad_path", message)
