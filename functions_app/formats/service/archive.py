"""A service's folder, or some functions' files, as a zip. Nothing is ever unpacked to disk."""

import re
import stat
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from functions_app.formats.function.kinds import PREFIXED_KINDS
from functions_app.formats.function.pair import split_name, with_usual_suffix
from functions_app.formats.service.folder_paths import (
    PACKAGE_FILE,
    SERVICE_FILE,
    escape_problem,
    file_problem,
    is_hidden,
    is_in_folder_of,
    is_like_a_function_file,
    sort_paths,
)
from functions_app.formats.service.other_code import without_other_code
from functions_app.formats.text import FileError, decode_file
from functions_app.limits import limits, size_text
from functions_app.problems import Problem

Entries = dict[str, ZipInfo]
# Texts by path, and what is wrong.
Contents = tuple[dict[str, str], list[Problem]]
# Reads the wanted ones of a zip's entries, and reports on the others. It also takes the zip's name.
Reader = Callable[[ZipFile, Entries, str], Contents]

_AGENT_FILE = re.compile(r"(?:\A|/)agents/[^/]+/(?:.+/)?(?:config\.yaml|prompt\.md|functions\.yaml)\Z")
_ENCRYPTED = 0x1
_UTF8_NAME = 0x800
_UNIX = 3
_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError)


def zip_files(files: Mapping[str, str]) -> bytes:
    """Zips texts by path. The same files give the same bytes: order, dates and modes are fixed."""
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for path in sorted(files):
            entry = ZipInfo(path)
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, files[path], ZIP_DEFLATED)
    return buffer.getvalue()


def unzip_files(data: bytes, *, file: str = "zip", known: Collection[str] = ()) -> Contents:
    """Gives a service's files: only the format's own, and none from an archive that is refused.

    `known` has the paths of the console's libraries and prompts. A folder with one of them is surely ours.
    """
    return _unzip(data, file, partial(_read_service, known=known))


def unzip_functions(data: bytes, *, file: str) -> tuple[dict[str, str], list[Problem]]:
    """Gives the files of functions and libraries, in whichever of the zip's folders they are."""
    return _unzip(data, file, _read_functions)


def _unzip(data: bytes, file: str, read: Reader) -> Contents:
    try:
        with ZipFile(BytesIO(data)) as archive:
            refusals = list(_refusals(archive.infolist(), len(data), file))
            if refusals:
                return {}, refusals
            return read(archive, _visible_files(archive), file)
    except _DAMAGE:
        what = "This zip is damaged." if data.startswith(b"PK") else "This is not a zip file."
        return {}, [file_problem(file, "bad_zip", f"{what} Zip the folder again.")]


def _refusals(entries: list[ZipInfo], packed: int, file: str) -> Iterator[Problem]:
    """Gives the reasons, if any, to read nothing of a zip."""
    # The stated sizes can be trusted, because zipfile gives no more than an entry states.
    unpacked = sum(entry.file_size for entry in entries)
    if max(packed, unpacked) > limits().upload_bytes:
        message = f"Unpacked, this zip is larger than the limit of {size_text(limits().upload_bytes)}."
        yield file_problem(file, "too_big", f"{message} Zip only agents, functions, lib and prompts.")
    seen = set()
    for entry in entries:
        path = _path(entry)
        if problem := escape_problem(entry.orig_filename):
            yield problem
        elif path in seen and not path.endswith("/"):
            yield file_problem(path, "bad_zip", "The zip holds this path twice. Zip the folder afresh.")
        elif fault := _entry_fault(entry):
            yield file_problem(path, "bad_zip", fault)
        seen.add(path)


def _entry_fault(entry: ZipInfo) -> str | None:
    if stat.S_ISLNK(entry.external_attr >> 16):
        return "This is a link. Put the real file in its place, and zip the folder again."
    if entry.flag_bits & _ENCRYPTED:
        return "This file is encrypted. Zip the folder again without a password."
    # zipfile cannot bound the memory that the other methods take.
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        return "This file is compressed in an unusual way. Zip the folder again with the standard method."
    return None


def _path(entry: ZipInfo) -> str:
    """Gives an entry's path in our spelling. Some Windows tools write backslashes, or capitals."""
    name = entry.filename
    # macOS and `zip` write UTF-8 without saying so, which zipfile then reads as an old DOS encoding.
    if not entry.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return with_usual_suffix(name.replace("\\", "/").removeprefix("./"))


def _visible_files(archive: ZipFile) -> Entries:
    files = {}
    for entry in archive.infolist():
        path = _path(entry)
        is_folder = not path or path.endswith("/")
        if not is_folder and not is_hidden(path):
            files[path] = entry
    return files


def _read(archive: ZipFile, entries: Entries) -> tuple[dict[str, str], list[Problem]]:
    files = {}
    problems = []
    for path, entry in entries.items():
        try:
            with archive.open(entry) as stream:
                files[path] = decode_file(stream.read(limits().file_bytes + 1), file=path)
        except FileError as error:
            problems.append(error.problem)
    return files, problems


def _read_service(archive: ZipFile, entries: Entries, file: str, *, known: Collection[str]) -> Contents:
    entries = _unwrapped(entries)
    paths, problems = sort_paths(entries)
    if entries and not paths and not problems:
        message = "This zip holds no service. It needs a folder named agents or functions at its top."
        return {}, [file_problem(file, "bad_zip", message)]
    files, unread = _read(archive, {path: entries[path] for path in paths})
    return without_other_code(files, problems + unread, entries, known)


def _unwrapped(entries: Entries) -> Entries:
    """Takes away the one folder that holds the service, whatever its name."""
    entries = _with_bare_pairs_placed(entries)
    folders = {path.partition("/")[0] for path in entries if "/" in path}
    service_paths, _ = sort_paths(entries)
    if len(folders) != 1 or not all(map(_is_in_lib_or_prompts, service_paths)):
        return entries
    inner = {path.partition("/")[2]: entry for path, entry in entries.items() if "/" in path}
    inner = _with_bare_pairs_placed(inner)
    inner_paths, near_misses = sort_paths(inner)
    # A folder named lib or prompts holds the service only if there is more in it than loose .py files.
    if service_paths and all(path.endswith(".py") for path in inner_paths):
        return entries
    if inner_paths or near_misses:
        return inner
    return entries


def _with_bare_pairs_placed(entries: Entries) -> Entries:
    """Puts loose files into functions/, if a function's file is among them beside lib/ and prompts/."""
    loose = [path for path in entries if "/" not in path and path != SERVICE_FILE]
    in_folders = [path for path in entries if "/" in path]
    if not all(map(_is_in_lib_or_prompts, in_folders)) or not any(map(split_name, loose)):
        return entries
    # Beside those, a lone .py may be any script.
    if in_folders and not any(path.endswith(".function") for path in loose):
        return entries
    placed = {f"functions/{path}": entries[path] for path in loose}
    return placed | {path: entry for path, entry in entries.items() if path not in loose}


def _is_in_lib_or_prompts(path: str) -> bool:
    return is_in_folder_of(path, PREFIXED_KINDS)


def _read_functions(archive: ZipFile, entries: Entries, file: str) -> Contents:
    if any(map(_AGENT_FILE.search, entries)):
        message = "This zip holds agents too. Import it under Settings, or zip only its functions."
        return {}, [file_problem(file, "bad_zip", message)]
    entries = {path: entry for path, entry in entries.items() if not PurePosixPath(path).match(PACKAGE_FILE)}
    chosen = {path: entry for path, entry in entries.items() if split_name(path)}
    misnamed = [path for path in entries if path not in chosen and is_like_a_function_file(path)]
    if entries and not chosen and not misnamed:
        return {}, [file_problem(file, "bad_zip", "This zip holds no .py or .function file.")]
    message = "This file would not be read. Name it NAME.py, NAME.function or NAME.tests.yaml."
    files, unread = _read(archive, chosen)
    return files, [file_problem(path, "misplaced_file", message) for path in misnamed] + unread
