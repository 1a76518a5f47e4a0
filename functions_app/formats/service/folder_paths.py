"""Which paths belong to a service's folder, and which only look as if they were meant to."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from functions_app.airscript.libraries import PACKAGE
from functions_app.formats.function.kinds import FUNCTION, LIBRARY, PREFIXED_KINDS, PROMPT, Kind, kind_of
from functions_app.formats.function.pair import Pair
from functions_app.formats.schema.json_source import SURROGATE
from functions_app.problems import Problem, Severity

SERVICE_FILE = "service.yaml"
# Python's own mark of a package. It is never a library.
PACKAGE_FILE = f"{PACKAGE}/__init__.py"
# For people, in any letter case. It is never a prompt.
_README = f"{PROMPT.folder}readme.md"

# Where each kind's files are.
_FOLDERS = {FUNCTION: "functions/", LIBRARY: LIBRARY.folder, PROMPT: PROMPT.folder}
_PART = re.compile(
    r"""
      service\.yaml
    | functions/[^/]+\.(?:py|function|tests\.yaml)
    | lib/[^/]+\.py
    | prompts/[^/]+\.md
    | agents/[^/]+/(?:config\.yaml|(?:steps/[^/]+/)?(?:prompt\.md|functions\.yaml))
    """,
    re.VERBOSE,
)
_ESCAPING = re.compile(r"\A(?:/|[A-Za-z]:)|(?:\A|/)\.\.(?:/|\Z)|[\x00-\x1f]")
_TOP = re.compile(r"(agent|function)s?(?=/|\Z)", re.IGNORECASE)
_AGENT_FILE = re.compile(r"(function|config|prompt)s?(?:\.(?:ya?ml|md|markdown|txt|json))*", re.IGNORECASE)
_PAIR_FILE = re.compile(r".+\.(?:py|function|functions|tests?\.ya?ml)(?:\.(?:txt|json))?", re.IGNORECASE)
_LOOSE_FUNCTIONS_YAML = re.compile(r"(?:functions/)?functions\.ya?ml")
_LIKE_SERVICE_FILE = re.compile(r"(?:agents/|functions/)?service(?:\.ya?ml)+(?:\.txt)?", re.IGNORECASE)
_LIKE_PROMPT_FILE = re.compile(r"prompts/[^/]+\.(?:md|markdown)(?:\.txt)?", re.IGNORECASE)
_LITTER = ("__macosx", "__pycache__", "desktop.ini", "thumbs.db")
_PLACES = {
    "function": "agents/AGENT/functions.yaml or agents/AGENT/steps/STEP/functions.yaml",
    "prompt": "agents/AGENT/prompt.md or agents/AGENT/steps/STEP/prompt.md",
    "config": "agents/AGENT/config.yaml",
}


def sort_paths(paths: Iterable[str]) -> tuple[list[str], list[Problem]]:
    """Gives the paths that are part of the format, in order, and a problem for each bad path or near miss."""
    parts = []
    problems = []
    for path in sorted(paths):
        if problem := escape_problem(path):
            problems.append(problem)
        elif is_hidden(path) or path == PACKAGE_FILE or path.lower() == _README:
            continue
        elif _PART.fullmatch(path):
            parts.append(path)
        elif problem := _near_miss(path):
            problems.append(problem)
    return parts, problems


def path_of(name: str, part: str = "code", *, kind: Kind | None = None) -> str:
    """Gives the path of one text of a function, library or prompt. Without `kind`, the name tells that."""
    kind = kind or kind_of(name)
    return _FOLDERS[kind] + kind.bare(name) + kind.parts[part]


def owner_of(path: str) -> tuple[Kind, str] | None:
    """Gives the kind and the full name of the function, library or prompt that a path belongs to."""
    for kind, folder in _FOLDERS.items():
        for suffix in kind.parts.values():
            if path.startswith(folder) and path.endswith(suffix):
                return kind, kind.qualified(path.removeprefix(folder).removesuffix(suffix))
    return None


def paths_by_file(pair: Pair) -> dict[str, str]:
    """Gives the path of each file that a pair may have, by the name that it has in `Pair.files`."""
    return {pair.kind.file(pair.name, part): path_of(pair.name, part) for part in pair.parts}


def in_service_folder(pair: Pair, problems: Iterable[Problem]) -> list[Problem]:
    """Gives a pair's problems under the paths of its files."""
    paths = paths_by_file(pair)
    return [replace(problem, file=paths[problem.file]) for problem in problems]


def escape_problem(path: str) -> Problem | None:
    """Reports a path that leads out of the folder, or is not plain text."""
    if not (_ESCAPING.search(path.replace("\\", "/")) or SURROGATE.search(path)):
        return None
    message = "This path leads out of the folder, or is not plain text. Use one such as functions/NAME.py."
    printable_path = ascii(path)[1:-1]
    return file_problem(printable_path, "bad_path", message)


def is_hidden(path: str) -> bool:
    """Says whether a path is hidden, or litter that a system leaves in folders."""
    return any(part.lower() in _LITTER or re.match(r"\.[^.]", part) for part in path.split("/"))


def folder_name(kind: Kind) -> str:
    return _FOLDERS[kind].removesuffix("/")


def is_in_folder_of(path: str, kinds: Collection[Kind]) -> bool:
    """Says whether the path is the folder of one of these kinds, or anything in it."""
    return path.partition("/")[0] in map(folder_name, kinds)


def outside_folders_of(files: Mapping[str, str], kinds: Collection[Kind]) -> dict[str, str]:
    return {path: text for path, text in files.items() if not is_in_folder_of(path, kinds)}


def kinds_among(paths: Collection[str]) -> list[Kind]:
    """Says whether the paths have anything in lib/, and in prompts/."""
    return [kind for kind in PREFIXED_KINDS if any(is_in_folder_of(path, [kind]) for path in paths)]


def is_like_a_function_file(name: str) -> bool:
    return bool(_PAIR_FILE.fullmatch(name))


def is_worth_entering(folder: str) -> bool:
    """Says whether a folder can hold anything to report. In lib and prompts, no subfolder can."""
    if is_hidden(folder):
        return False
    return folder in map(folder_name, PREFIXED_KINDS) or bool(_TOP.match(folder))


def file_problem(path: str, code: str, message: str, severity: Severity = "error") -> Problem:
    """Makes a problem about a file as a whole."""
    return Problem(path, 1, 1, severity, code, message)


def _near_miss(path: str) -> Problem | None:
    """Reports a file that seems meant for the format, but is not read.

    It is an error where carrying on would drop something from an agent, and otherwise a warning.
    """
    tidy = re.sub(r"[\\/]+", "/", path).removeprefix("./")
    name = tidy.rpartition("/")[2]
    top_folder = ""
    top = _TOP.match(tidy)
    if top:
        top_folder = f"{top[1].lower()}s"
        meant = top_folder + tidy[top.end() :]
        if _PART.fullmatch(meant):
            return file_problem(path, "misplaced_file", f"This file is not read. Its path must be {meant}.")
    agent_file = _AGENT_FILE.fullmatch(name)
    if agent_file and (top_folder == "agents" or _LOOSE_FUNCTIONS_YAML.fullmatch(tidy)):
        place = _PLACES[agent_file[1].lower()]
        message = f"This file is not read. Its name and place must be exactly {place}."
        return file_problem(path, "misplaced_file", message)
    if _LIKE_SERVICE_FILE.fullmatch(tidy):
        message = f"This file is not read. The service's values are in {SERVICE_FILE}, at the folder's top."
        return file_problem(path, "misplaced_file", message, "warning")
    if tidy == f"{PACKAGE}/{name}" and is_like_a_function_file(name):
        message = "This file is not read. A library is exactly lib/NAME.py, and has no other files."
        return file_problem(path, "misplaced_file", message, "warning")
    if _LIKE_PROMPT_FILE.fullmatch(tidy):
        message = "This file is not read. A prompt is exactly prompts/NAME.md."
        return file_problem(path, "misplaced_file", message, "warning")
    is_loose_definition = tidy == name and name.endswith(".function")
    if is_loose_definition or (top_folder and is_like_a_function_file(name)):
        message = (
            "This file is not read. A function is exactly functions/NAME.py and functions/NAME.function, "
            "and its tests are functions/NAME.tests.yaml."
        )
        return file_problem(path, "misplaced_file", message, "warning")
    return None
