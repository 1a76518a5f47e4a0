"""Tells a lib/ that holds libraries from one that holds a repository's own, ordinary code."""

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence

from functions_app.airscript.libraries import PACKAGE, imported_libraries, is_library
from functions_app.airscript.modules import MODULES
from functions_app.airscript.trees import UNPARSABLE, parse_module
from functions_app.formats.service.folder_paths import PACKAGE_FILE, file_problem, is_in_lib
from functions_app.problems import Problem, Severity

OTHER_CODE = "other_code"

_OUR_MODULES = {module.partition(".")[0] for module in MODULES}


def without_other_code(
    files: Mapping[str, str], problems: Sequence[Problem], paths: Collection[str], known: Collection[str]
) -> tuple[dict[str, str], list[Problem]]:
    """Drops all of lib/, and says so, if it shows a sign of other code and none of being in use.

    `files` and `problems` came of reading a folder, and `paths` has every file in that, read or not.
    `known` has the paths of the console's libraries, which functions outside the folder may import.
    """
    is_in_use = _imports_a_library(files) or any(is_in_lib(path) and path in paths for path in known)
    sign = next(_signs(files, problems, paths), None)
    if is_in_use or sign is None:
        return dict(files), list(problems)
    other_files = {path: text for path, text in files.items() if not is_in_lib(path)}
    other_problems = [problem for problem in problems if not is_in_lib(problem.file)]
    reason = f"{sign}, and no function in the folder imports from it"
    message = f"This seems to hold other code, not libraries, so it is left alone: {reason}."
    # With nothing else to read, it was surely meant to be read.
    severity: Severity = "warning" if other_files else "error"
    return other_files, [*other_problems, file_problem(PACKAGE, OTHER_CODE, message, severity)]


def holds_other_code(problems: Sequence[Problem]) -> bool:
    """Says, from the problems of reading a folder, whether its lib/ was left alone."""
    return any(problem.code == OTHER_CODE for problem in problems)


def _imports_a_library(files: Mapping[str, str]) -> bool:
    code = [text for path, text in files.items() if path.startswith("functions/") and path.endswith(".py")]
    return any(map(imported_libraries, code))


def _signs(files: Mapping[str, str], problems: Sequence[Problem], paths: Collection[str]) -> Iterator[str]:
    code = {path: text for path, text in files.items() if is_in_lib(path)}
    if code and PACKAGE_FILE in paths:
        yield "it has an __init__.py"
    for path, text in code.items():
        if path.removesuffix(".py") + ".function" in paths:
            yield f"{path} has a .function file"
        for module in _imported_modules(text):
            if not is_library(module) and module.partition(".")[0] not in _OUR_MODULES:
                yield f"{path} imports {module}"
    for problem in problems:
        if is_in_lib(problem.file) and problem.code in ("bad_path", "unreadable"):
            yield f"{problem.file.rstrip('/')} is a link or cannot be read"


def _imported_modules(code: str) -> Iterator[str]:
    """Gives the imports at the top level. A library may import anything under `if TYPE_CHECKING:`."""
    try:
        tree = parse_module(code)
    except UNPARSABLE:
        return
    for node in tree.body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module != "__future__":
            yield "." * node.level + (node.module or "")
