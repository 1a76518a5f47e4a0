"""Reads and checks a function or a library on disk, together with the libraries near it."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from console.cli.printing import in_folder
from functions_app.airscript.libraries import PACKAGE, imported_libraries, reached_libraries
from functions_app.formats.function.kinds import LIBRARY
from functions_app.formats.function.pair import Pair, PairReport, check_pair, load_pair
from functions_app.formats.service.disk import read_file
from functions_app.formats.service.folder_paths import sort_paths
from functions_app.formats.text import FileError
from functions_app.problems import Problem


def located(path: Path) -> Path:
    """Gives the one spelling of a path, however it was typed. A file that is a link keeps its own name."""
    if path.is_dir():
        return path.resolve()
    return path.parent.resolve() / path.name


def is_library_file(path: Path) -> bool:
    """Says whether the path is lib/NAME.py. With a NAME.function beside it, it is a function's code."""
    if located(path).parent.name != PACKAGE or path.suffix != ".py":
        return False
    return not path.with_suffix(".function").exists()


def check_function_at(path: Path, *, with_tests: bool = True) -> tuple[Pair | None, PairReport]:
    """Checks the function that a file belongs to, and each library that it reaches.

    Problems name their files as the user would. There is no pair if a file cannot be read.
    """
    try:
        pair = load_pair(path, with_tests=with_tests)
    except FileError as error:
        return None, PairReport([in_folder(path.parent, error.problem)], None, [])
    near = _NearLibraries.of(path, pair.code)
    report = check_pair(pair, near.code)
    problems = [in_folder(path.parent, problem) for problem in report.problems]
    return pair, replace(report, problems=near.with_their_problems(pair.code, problems))


def check_library_at(path: Path) -> PairReport:
    """Checks a library's file, and each library that it reaches."""
    try:
        code = read_file(path, file=str(path))
    except FileError as error:
        return PairReport([error.problem], None, [])
    near = _NearLibraries.of(path, code)
    report = check_pair(Pair(LIBRARY.qualified(path.stem), code), near.code)
    problems = [replace(problem, file=str(path)) for problem in report.problems]
    return replace(report, problems=near.with_their_problems(code, problems))


@dataclass(frozen=True)
class _NearLibraries:
    """What is in lib/ beside a file and one level up, by name. The nearer one wins."""

    paths: dict[str, Path]
    code: dict[str, str]
    unread: dict[str, Problem]

    @classmethod
    def of(cls, file: Path, importing: str) -> "_NearLibraries":
        near = cls({}, {}, {})
        if not imported_libraries(importing):
            return near
        for folder in (folder_above(file.parent), file.parent):
            near.paths.update(_library_paths(folder))
        for name, path in near.paths.items():
            try:
                near.code[name] = read_file(path, file=str(path))
            except FileError as error:
                near.unread[name] = error.problem
        return near

    def with_their_problems(self, importing: str, own_problems: list[Problem]) -> list[Problem]:
        """Puts the problems of the libraries that some code reaches before that code's own."""
        reached = reached_libraries(importing, {**self.code, **dict.fromkeys(self.unread, "")})
        unread = [self.unread[name] for name in reached if name in self.unread]
        if unread:
            # The other problems would say that there is no such library.
            return unread
        problems = []
        for name, code in reached.items():
            found = check_pair(Pair(LIBRARY.qualified(name), code), self.code).problems
            problems += [replace(problem, file=str(self.paths[name])) for problem in found]
        return problems + own_problems


def folder_above(folder: Path) -> Path:
    """Gives the folder one level up, spelled from where the command was run: `..` for `.`."""
    return Path(os.path.normpath(folder / ".."))


def _library_paths(folder: Path) -> dict[str, Path]:
    found = (f"{PACKAGE}/{path.name}" for path in (folder / PACKAGE).glob("*.py"))
    paths, _ = sort_paths(found)
    return {Path(path).stem: folder / path for path in paths}
