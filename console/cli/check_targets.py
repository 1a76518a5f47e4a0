"""What `airscript check` finds at a path: pairs, loose functions.yaml files, agents and services."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from functions_app.airscript.scanner import VariableUse, scan_variables
from functions_app.formats.function.pair import split_name
from functions_app.formats.functions_yaml.reading import read_functions_yaml
from functions_app.formats.service.agent_checks import SLUG
from functions_app.formats.service.folder import load_files, read_file, read_folder
from functions_app.formats.text import FileError
from functions_app.problems import Problem

_YAML_NAMES = ("functions.yaml", "functions.yml")


@dataclass(frozen=True)
class PairFiles:
    # The .py path, whether or not that is the file that exists.
    path: Path


@dataclass
class Findings:
    problems: list[Problem]
    # Each pair's .py, and each functions.yaml.
    files: list[Path]
    variables: list[VariableUse] = field(default_factory=list)


@dataclass(frozen=True)
class LooseYaml:
    path: Path

    def check(self) -> Findings:
        file = str(self.path)
        try:
            return Findings(read_functions_yaml(read_file(self.path, file=file), file=file)[1], [self.path])
        except FileError as error:
            return Findings([error.problem], [self.path])


@dataclass(frozen=True)
class InFolder:
    """All of `root` is read, and what lies at or below `path` is reported."""

    path: Path
    root: Path
    # Blank when the root is a service's folder.
    agent: str = ""

    def check(self) -> Findings:
        files, unread = load_files(self.root, agent=self.agent)
        folder, problems = read_folder(files)
        explained = {problem.file for problem in unread}
        found = unread + [problem for problem in problems if problem.file not in explained]
        counted = [file for file in files if file.endswith((".py", "/functions.yaml"))]
        return Findings(
            [replace(problem, file=str(shown)) for problem in found if (shown := self._shown(problem.file))],
            [shown for file in counted if (shown := self._shown(file))],
            [use for pair in folder.pairs for use in scan_variables(pair.code)],
        )

    def _shown(self, file: str) -> Path | None:
        """The file as the user would name it, if it was asked about."""
        inside = Path(file.removeprefix(f"agents/{self.agent}/") if self.agent else file)
        asked = located(self.path).relative_to(self.root)
        return self.path / inside.relative_to(asked) if inside.is_relative_to(asked) else None


Target = PairFiles | LooseYaml | InFolder


def find_targets(path: Path) -> list[Target]:
    """Raises OSError for a path that cannot be read."""
    path.stat()
    if (named := split_name(path.name)) and not path.is_dir():
        return [PairFiles(path.with_name(f"{named[0]}.py"))]
    if around := _agent_around(path):
        return [around, *_below(path, claimed=True)] if path.is_dir() else [around]
    if path.is_dir():
        return list(_in_folder(path, claimed=False))
    return [LooseYaml(path)] if path.suffix in (".yaml", ".yml") else []


def _in_folder(folder: Path, *, claimed: bool) -> Iterator[Target]:
    if _is_service(folder):
        yield InFolder(folder, located(folder))
        yield from _below(folder, claimed=True, skip=("agents", "functions"))
    elif _is_agent(located(folder)) and not claimed:
        yield _in_agent(folder, located(folder))
        yield from _below(folder, claimed=True)
    else:
        yield from _below(folder, claimed=claimed)


def _below(folder: Path, *, claimed: bool, skip: tuple[str, ...] = ()) -> Iterator[Target]:
    """In a folder `claimed` by a service or an agent, a lone .py is someone's script, not half a pair."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in skip:
            continue
        if path.is_dir():
            yield from () if path.is_symlink() else _in_folder(path, claimed=claimed)
        elif (named := split_name(path.name)) and not (claimed and named[1] == "code"):
            yield PairFiles(path.with_name(f"{named[0]}.py"))
        elif path.name in _YAML_NAMES and not claimed:
            yield LooseYaml(path)


def _agent_around(path: Path) -> InFolder | None:
    """For a file or folder within an agent's folder."""
    folder = located(path) if path.is_dir() else located(path).parent
    if not path.is_dir() and path.name not in (*_YAML_NAMES, "config.yaml", "prompt.md"):
        return None
    if folder.parent.name == "steps" and _is_agent(folder.parent.parent):
        return _in_agent(path, folder.parent.parent)
    if folder.name == "steps" and _is_agent(folder.parent):
        return _in_agent(path, folder.parent)
    return _in_agent(path, folder) if not path.is_dir() and _is_agent(folder) else None


def _in_agent(path: Path, root: Path) -> InFolder:
    # Outside a service, the folder's name is nobody's slug.
    named = root.parent.name == "agents" or SLUG.fullmatch(root.name)
    return InFolder(path, root, root.name if named else "agent")


def _is_service(folder: Path) -> bool:
    return _holds(folder, "agents/*/*.y*ml", "agents/*/*.md", "agents/*/steps", "functions/*.function")


def _is_agent(folder: Path) -> bool:
    if folder.parent.name == "agents":
        return _holds(folder, "*.y*ml", "*.md", "steps")
    has_settings = _holds(folder, "config.yaml", "prompt.md")
    return _holds(folder, "steps/*/functions.y*ml") or (has_settings and _holds(folder, *_YAML_NAMES))


def _holds(folder: Path, *patterns: str) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)


def located(path: Path) -> Path:
    """One spelling for each place. A file that is a link keeps its own name."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name
