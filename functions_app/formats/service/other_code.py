"""Tells a lib/ of libraries, and a prompts/ of prompts, from a repository's own folders of those names."""

import ast
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from functions_app.airscript.libraries import imported_libraries, is_library
from functions_app.airscript.modules import MODULES
from functions_app.airscript.trees import UNPARSABLE, parse_module
from functions_app.formats.function.kinds import LIBRARY, PROMPT, Kind
from functions_app.formats.function.pair import Pair, check_pair
from functions_app.formats.prompts.includes import includes_in
from functions_app.formats.service.folder_paths import (
    PACKAGE_FILE,
    file_problem,
    folder_name,
    is_in_folder_of,
    kinds_among,
    outside_folders_of,
    owner_of,
    path_of,
)
from functions_app.formats.service.spellings import path_key, respelled
from functions_app.problems import Problem, Severity, has_errors

OTHER_CODE = "other_code"

_OUR_MODULES = {module.partition(".")[0] for module in MODULES}
# The code and templates that other programs keep beside their prompts.
_OTHER_TEMPLATE = re.compile(r"prompts/[^/.][^/]*\.(?:py|[jt]s|json|ya?ml|toml|j2|jinja2?|prompty?)")


@dataclass(frozen=True)
class _Doubt:
    """How to tell whose one kind's folder is."""

    # Says, from all the texts and all the paths, whether anything uses the folder.
    is_used: Callable[[Mapping[str, str], Collection[str]], bool]
    # Gives what speaks against it, from the folder's own texts and all the paths.
    signs: Callable[[Mapping[str, str], Collection[str]], Iterator[str]]
    # The codes of the problems in reading it that speak against it too, and what is said of such a file.
    unread_codes: tuple[str, ...]
    unread_sign: str
    # With a place for the sign.
    message: str


def without_other_code(
    files: Mapping[str, str], problems: Sequence[Problem], paths: Collection[str], known: Collection[str]
) -> tuple[dict[str, str], list[Problem]]:
    """Drops all of lib/ or prompts/, and says so, if it shows a sign of other content and none of use.

    `files` and `problems` came of reading a folder, and `paths` has every file in that, read or not.
    `known` has the paths of the console's libraries and prompts, which may be used from outside the folder.
    """
    in_console = kinds_among(set(map(path_key, known)) & set(map(path_key, paths)))
    messages = {}
    for kind, doubt in _DOUBTS.items():
        sign = next(_signs(kind, files, problems, paths), None)
        if sign and kind not in in_console and not doubt.is_used(files, paths):
            messages[kind] = doubt.message.format(sign)
    other_files = outside_folders_of(files, messages)
    other_problems = [problem for problem in problems if not is_in_folder_of(problem.file, messages)]
    # With nothing else to read, it was surely meant to be read.
    severity: Severity = "warning" if other_files else "error"
    for kind, message in messages.items():
        other_problems.append(file_problem(folder_name(kind), OTHER_CODE, message, severity))
    return other_files, other_problems


def left_alone(problems: Sequence[Problem]) -> list[Kind]:
    """Gives, from the problems of reading a folder, the kinds whose folders hold something else."""
    return kinds_among([problem.file for problem in problems if problem.code == OTHER_CODE])


def _signs(
    kind: Kind, files: Mapping[str, str], problems: Sequence[Problem], paths: Collection[str]
) -> Iterator[str]:
    doubt = _DOUBTS[kind]
    yield from doubt.signs({path: files[path] for path in files if is_in_folder_of(path, [kind])}, paths)
    for problem in problems:
        if is_in_folder_of(problem.file, [kind]) and problem.code in doubt.unread_codes:
            yield f"{problem.file.rstrip('/')} {doubt.unread_sign}"


def _imports_a_library(files: Mapping[str, str], _paths: Collection[str]) -> bool:
    code = [text for path, text in files.items() if path.startswith("functions/") and path.endswith(".py")]
    return any(map(imported_libraries, code))


def _signs_of_other_code(code: Mapping[str, str], paths: Collection[str]) -> Iterator[str]:
    if code and PACKAGE_FILE in paths:
        yield "it has an __init__.py"
    for path, text in code.items():
        if path.removesuffix(".py") + ".function" in paths:
            yield f"{path} has a .function file"
        for module in _imported_modules(text):
            if not is_library(module) and module.partition(".")[0] not in _OUR_MODULES:
                yield f"{path} imports {module}"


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


def _includes_a_prompt(files: Mapping[str, str], paths: Collection[str]) -> bool:
    """Says whether any text includes one of the folder's own prompts. It may include globals regardless."""
    texts = [text for path, text in files.items() if path.endswith(".md")]
    included = {path_of(include.key) for text in texts for include in includes_in(text)}
    return not included.isdisjoint(map(path_key, paths))


def _signs_of_other_texts(texts: Mapping[str, str], paths: Collection[str]) -> Iterator[str]:
    seen = set()
    for path, text in respelled(texts).items():
        owner = owner_of(path)
        assert owner is not None
        _kind, name = owner
        if PROMPT.name_problem(name):
            yield f"{path} does not have a prompt's name"
        elif path_key(path) in seen:
            yield f"{path} has the name of another file"
        elif has_errors(check_pair(Pair(name, text)).problems):
            yield f"{path} cannot be a prompt"
        seen.add(path_key(path))
    if texts:
        for path in sorted(paths):
            if _OTHER_TEMPLATE.fullmatch(path):
                yield f"it has {path}"


_DOUBTS = {
    LIBRARY: _Doubt(
        is_used=_imports_a_library,
        signs=_signs_of_other_code,
        unread_codes=("bad_path", "unreadable"),
        unread_sign="is a link or cannot be read",
        message=(
            "This seems to hold other code, not libraries, so it is left alone: "
            "{}, and no function in the folder imports from it."
        ),
    ),
    PROMPT: _Doubt(
        is_used=_includes_a_prompt,
        signs=_signs_of_other_texts,
        unread_codes=("bad_path", "unreadable", "encoding", "too_big"),
        unread_sign="is a link, too large or no UTF-8 text",
        message=(
            "This seems to hold another program's files, so it is left alone: "
            "{}, and nothing in the folder includes a prompt from it."
        ),
    ),
}
