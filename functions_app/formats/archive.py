"""A service's folder as a zip. Nothing is ever unpacked to disk."""

import stat
import zlib
from collections.abc import Iterator, Mapping
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from functions_app.formats.folder_paths import escape_problem, file_problem, is_hidden, sort_paths
from functions_app.formats.pair import split_name
from functions_app.formats.text import FileError, decode_file
from functions_app.limits import limits, size_text
from functions_app.problems import Problem

# What problems of the archive as a whole have for a file name.
_WHOLE = "zip"
_ENCRYPTED = 0x1
_UNIX = 3
_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError)


def zip_files(files: Mapping[str, str]) -> bytes:
    """The same files give the same bytes: order, dates and modes are fixed."""
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for path in sorted(files):
            entry = ZipInfo(path)
            entry.create_system, entry.external_attr = _UNIX, (stat.S_IFREG | 0o644) << 16
            archive.writestr(entry, files[path], ZIP_DEFLATED)
    return buffer.getvalue()


def unzip_files(data: bytes) -> tuple[dict[str, str], list[Problem]]:
    """Only the format's own files, and none from an archive that is refused."""
    try:
        with ZipFile(BytesIO(data)) as archive:
            if refusals := list(_refusals(archive.infolist(), len(data))):
                return {}, refusals
            return _unpack(archive)
    except _DAMAGE:
        message = "This is not a zip file, or it is damaged. Zip the service's folder again."
        return {}, [file_problem(_WHOLE, "bad_zip", message)]


def _refusals(entries: list[ZipInfo], packed: int) -> Iterator[Problem]:
    # The stated sizes can be trusted, because zipfile gives no more than an entry states.
    if max(packed, sum(entry.file_size for entry in entries)) > limits().upload_bytes:
        message = f"Unpacked, this zip is larger than the limit of {size_text(limits().upload_bytes)}."
        yield file_problem(_WHOLE, "too_big", f"{message} Zip only the folders agents and functions.")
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
    """Some Windows tools write backslashes."""
    return entry.filename.replace("\\", "/").removeprefix("./")


def _unpack(archive: ZipFile) -> tuple[dict[str, str], list[Problem]]:
    named = ((_path(entry), entry) for entry in archive.infolist())
    entries = _unwrapped(
        {path: entry for path, entry in named if path[-1:] not in "/" and not is_hidden(path)}
    )
    paths, problems = sort_paths(entries)
    if entries and not paths and not problems:
        message = "This zip holds no service. It needs a folder named agents or functions at its top."
        return {}, [file_problem(_WHOLE, "bad_zip", message)]
    files = {}
    for path in paths:
        try:
            with archive.open(entries[path]) as stream:
                files[path] = decode_file(stream.read(limits().file_bytes + 1), file=path)
        except FileError as error:
            problems.append(error.problem)
    return files, problems


def _unwrapped(entries: dict[str, ZipInfo]) -> dict[str, ZipInfo]:
    """Without the one folder that holds everything, whatever its name. Bare pairs go into functions/."""
    if all("/" not in path and split_name(path) for path in entries):
        return {f"functions/{path}": entry for path, entry in entries.items()}
    tops = {path.partition("/")[0] for path in entries}
    if len(tops) != 1 or sort_paths(entries)[0]:
        return entries
    inner = {path.partition("/")[2]: entry for path, entry in entries.items()}
    return inner if any(sort_paths(inner)) else entries
