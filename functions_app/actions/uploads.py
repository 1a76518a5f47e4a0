"""Turning uploaded files, loose or zipped, into the saves that they ask for."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from functions_app.actions.errors import Invalid
from functions_app.actions.functions import Save
from functions_app.airscript.libraries import PACKAGE
from functions_app.formats.function.kinds import FUNCTION, LIBRARY, kind_of
from functions_app.formats.function.pair import PARTS, Pair, split_name, with_usual_suffix
from functions_app.formats.schema.json_source import JsonSource
from functions_app.formats.service.archive import unzip_functions
from functions_app.formats.service.folder_paths import is_hidden
from functions_app.formats.text import decode_file


def saves_in(uploads: Iterable[tuple[str, bytes]]) -> list[Save]:
    """Gives a save for each function among these names and contents. The case of a name does not matter.

    A library comes only in a zip's folder lib. A loose .py file may be a function whose `run` is misspelt.
    """
    files = []
    for name, data in uploads:
        if not is_hidden(name):
            files += _files_in(name, data)
    if not files:
        raise Invalid("Choose the .py and .function files of a function, or a zip of them.")
    _require_distinct([file for file, _ in files])
    libraries = [
        Save(Pair(LIBRARY.qualified(PurePosixPath(file).stem), text))
        for file, text in files
        if _is_library(file)
    ]
    functions = _by_function([(file, text) for file, text in files if not _is_library(file)])
    _require_whole(functions)
    return libraries + [_save(name, functions[name]) for name in sorted(functions)]


def _is_library(file: str) -> bool:
    return file.startswith(LIBRARY.folder)


def _by_function(files: list[tuple[str, str]]) -> dict[str, dict[str, str]]:
    """Gives each function's texts by part, under the first spelling of its name."""
    functions: dict[str, dict[str, str]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    for file, text in files:
        if named := split_name(file):
            name, part = named
            first_spelling = spellings.setdefault(name.lower(), name)
            functions[first_spelling][part] = text
    return functions


def _files_in(name: str, data: bytes) -> list[tuple[str, str]]:
    """Gives the name and text of an uploaded file or, for a zip, of each file in it."""
    file = with_usual_suffix(name)
    if split_name(file):
        return [(file, decode_file(data, file=name))]
    if not name.lower().endswith(".zip"):
        raise Invalid(f"Choose only .py, .function and .tests.yaml files, or a zip of them, not {name}.")
    files, problems = unzip_functions(data, file=name)
    if problems:
        raise Invalid("Nothing was uploaded.", problems)
    if not files:
        raise Invalid(f"{name} is an empty zip.")
    return [(_name_in_zip(path, files), text) for path, text in files.items()]


def _name_in_zip(path: str, paths: Collection[str]) -> str:
    """Gives a file's name without its folders, and a library's as lib/NAME.py."""
    file = PurePosixPath(path)
    is_in_lib = file.parent.name == PACKAGE and file.suffix == ".py"
    if is_in_lib and str(file.with_suffix(PARTS["definition"])) not in paths:
        return LIBRARY.folder + file.name
    return file.name


def _require_distinct(files: list[str]) -> None:
    counts = Counter(file.lower() for file in files)
    repeated = {file.lower(): file for file in files if counts[file.lower()] > 1}
    if repeated:
        raise Invalid(f"More than one file is named {', '.join(repeated.values())}. Choose one of them.")


def _require_whole(functions: dict[str, dict[str, str]]) -> None:
    missing = [
        name + PARTS[part]
        for name, parts in functions.items()
        for part in ("code", "definition")
        if part not in parts
    ]
    if missing:
        raise Invalid(f"A function is two files. Choose {', '.join(missing)} too.")


def _save(name: str, parts: dict[str, str]) -> Save:
    """Builds one function's save. Without a tests file it keeps its tests, and an empty one clears them."""
    if kind_of(name) is not FUNCTION:
        raise Invalid(f"{name}: {FUNCTION.name_problem(name)}")
    tests = parts.get("tests", "")
    if not tests.strip():
        tests = ""
    pair = Pair(_as_defined(name, parts["definition"]), parts["code"], parts["definition"], tests)
    return Save(pair, keep_tests="tests" not in parts)


def _as_defined(name: str, definition: str) -> str:
    """Gives the name in the letter case that its definition uses: UP.FUNCTION may define `up`."""
    source = JsonSource(definition, file=name)
    if not source.parsed or not isinstance(source.value, dict):
        return name
    defined = source.value.get("name")
    if isinstance(defined, str) and defined.lower() == name.lower():
        return defined
    return name
