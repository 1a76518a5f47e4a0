"""What `airscript check` finds at a path: pairs, libraries, prompts, functions.yaml, agents and services."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from console.cli.local_files import check_function_at, check_library_at, is_library_file, located
from functions_app.airscript.scanner import VariableUse, scan_variables
from functions_app.formats.function.kinds import PROMPT
from functions_app.formats.function.pair import split_name
from functions_app.formats.functions_yaml.function import YamlFunction
from functions_app.formats.functions_yaml.reading import read_functions_yaml
from functions_app.formats.service.agent_checks import SLUG
from functions_app.formats.service.dead_ends import dead_end_problems, dead_ends
from functions_app.formats.service.disk import load_files, read_file
from functions_app.formats.service.folder import Folder, parse_folder, read_folder, with_unread
from functions_app.formats.service.folder_paths import (
    PACKAGE_FILE,
    SERVICE_FILE,
    folder_name,
    is_hidden,
    is_in_folder_of,
)
from functions_app.formats.service.other_code import OTHER_CODE
from functions_app.formats.text import FileError
from functions_app.problems import Problem

_YAML_NAMES = ("functions.yaml", "functions.yml")
_AGENT_FILE_NAMES = (*_YAML_NAMES, "config.yaml", "prompt.md")
_PROMPTS = folder_name(PROMPT)


@dataclass
class Findings:
    """What checking a target found, with each file named as the user would name it."""

    problems: list[Problem]
    # Each pair's .py, each library and prompt, and each functions.yaml and service.yaml.
    files: list[Path]
    variables: list[VariableUse] = field(default_factory=list)


@dataclass(frozen=True)
class PairFiles:
    """One function's files."""

    # The .py path, whether or not that is the file that exists.
    path: Path

    def check(self) -> Findings:
        _, report = check_function_at(self.path)
        return Findings(report.problems, [self.path], report.variables)


@dataclass(frozen=True)
class LibraryFile:
    """One library, lib/NAME.py."""

    path: Path

    def check(self) -> Findings:
        report = check_library_at(self.path)
        return Findings(report.problems, [self.path], report.variables)


@dataclass(frozen=True)
class LooseYaml:
    """A functions.yaml that belongs to no agent's folder."""

    path: Path

    def check(self) -> Findings:
        file = str(self.path)
        try:
            functions, problems = read_functions_yaml(read_file(self.path, file=file), file=file)
        except FileError as error:
            return Findings([error.problem], [self.path])
        return Findings(problems, [self.path], _variables_of(functions))


@dataclass(frozen=True)
class InFolder:
    """A service's or an agent's folder. All of `root` is read, and what is at or below `path` reported."""

    path: Path
    root: Path
    # Blank when the root is a service's folder.
    agent: str = ""
    # The user asked for prompts/ itself, so it is checked even if it seems to be another program's.
    names_prompts: bool = False

    def check(self) -> Findings:
        files, unread = load_files(self.root, agent=self.agent, known=self._named_prompts())
        folder, problems = read_folder(files, other_prompts=self._prompts_above())
        problems = with_unread(problems, list(map(_only_a_warning_if_anothers_prompts, unread)))
        problems += self._dead_ends(folder)
        variables = [use for pair in folder.pairs for use in scan_variables(pair.code, folder.libraries)]
        findings = Findings([], [], variables)
        for problem in problems:
            shown = self._shown(problem.file)
            if shown:
                findings.problems.append(replace(problem, file=str(shown)))
        for file in files:
            shown = self._shown(file)
            if shown and file.endswith((".py", "/functions.yaml", SERVICE_FILE)):
                findings.files.append(shown)
            if shown and is_in_folder_of(file, [PROMPT]):
                findings.files.append(shown)
            if shown and file.endswith("/functions.yaml"):
                functions, _problems = read_functions_yaml(files[file], file=file)
                findings.variables += _variables_of(functions)
        return findings

    def _dead_ends(self, folder: Folder) -> list[Problem]:
        """Warns of steps with no way on. An agent's folder takes its code from the service's around it."""
        with_steps = [spec for spec in folder.agents if spec.steps]
        service = folder
        if with_steps and self.agent and self.root.parent.name == "agents":
            files, _unread = load_files(self.root.parent.parent)
            service, _problems = parse_folder(files)
        code = {pair.name.lower(): pair.code for pair in service.pairs}
        problems = []
        for spec in with_steps:
            problems += dead_end_problems(spec, dead_ends(spec, code, service.libraries))
        return problems

    def _named_prompts(self) -> list[str]:
        if not self.names_prompts:
            return []
        return [f"{_PROMPTS}/{file.name}" for file in self.root.glob(f"{_PROMPTS}/*.md")]

    def _prompts_above(self) -> dict[str, str]:
        """Gives the prompts of the service's folder that an agent's folder is in."""
        if not self.agent or self.root.parent.name != "agents":
            return {}
        files, _unread = load_files(self.root.parent.parent)
        service, _problems = parse_folder(
            {path: files[path] for path in files if is_in_folder_of(path, [PROMPT])}
        )
        return service.prompts

    def _shown(self, file: str) -> Path | None:
        """Gives the file as the user would name it, or None if it was not asked about."""
        if self.agent:
            file = file.removeprefix(f"agents/{self.agent}/")
        asked = located(self.path).relative_to(self.root)
        if not Path(file).is_relative_to(asked):
            return None
        return self.path / Path(file).relative_to(asked)


Target = PairFiles | LibraryFile | LooseYaml | InFolder


def _only_a_warning_if_anothers_prompts(problem: Problem) -> Problem:
    """Keeps another program's prompts/ from failing the check of what lies beside it, such as loose pairs."""
    if problem.code == OTHER_CODE and problem.file == _PROMPTS:
        return replace(problem, severity="warning")
    return problem


def _variables_of(functions: list[YamlFunction]) -> list[VariableUse]:
    return [use for function in functions for use in function.execution.variables()]


def find_targets(path: Path) -> list[Target]:
    """Gives what there is to check at a file or in a folder. Raises OSError if that cannot be read."""
    path.stat()
    if not path.is_dir():
        target = _target_for_file(path)
        return [target] if target else []
    agent_folder = _agent_above(located(path))
    if agent_folder:
        return [_in_agent(path, agent_folder), *_below(path, claimed=True)]
    targets = list(_in_folder(path, claimed=False))
    return targets + _prompts_at(path, is_all=not targets)


def _prompts_at(folder: Path, *, is_all: bool) -> list[Target]:
    """Gives the prompts that no service's check covers. `is_all` says that the folder has nothing else."""
    if located(folder).name == _PROMPTS and _holds(folder, "*.md") and is_all:
        return [InFolder(folder, located(folder).parent, names_prompts=True)]
    if (
        _holds(folder, f"{_PROMPTS}/*.md")
        and not _is_service(folder)
        and not (folder / _PROMPTS).is_symlink()
    ):
        return [InFolder(folder / _PROMPTS, located(folder), names_prompts=is_all)]
    return []


def _target_for_file(path: Path) -> Target | None:
    if is_library_file(path):
        return _library_of(path)
    if pair := _pair_of(path):
        return pair
    if path.name == SERVICE_FILE:
        return InFolder(path, located(path).parent)
    if located(path).parent.name == _PROMPTS and path.suffix == ".md" and not _is_agent(located(path).parent):
        return InFolder(path, located(path).parent.parent, names_prompts=True)
    if path.name in _AGENT_FILE_NAMES:
        folder = located(path).parent
        agent_folder = _agent_above(folder)
        if agent_folder:
            return _in_agent(path, agent_folder)
        if _is_agent(folder):
            return _in_agent(path, folder)
    if path.suffix in (".yaml", ".yml"):
        return LooseYaml(path)
    return None


def _library_of(file: Path) -> LibraryFile | None:
    if located(file).match(PACKAGE_FILE):
        return None
    return LibraryFile(file)


def _pair_of(file: Path) -> PairFiles | None:
    name_and_part = split_name(file.name)
    if name_and_part is None:
        return None
    name, _ = name_and_part
    return PairFiles(file.with_name(f"{name}.py"))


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
    """Gives the targets among a folder's entries. A `claimed` folder is part of a service's or an agent's."""
    for path in sorted(folder.iterdir()):
        if is_hidden(path.name) or path.name in skip:
            continue
        if path.is_dir():
            if not path.is_symlink():
                yield from _in_folder(path, claimed=claimed)
        elif claimed and path.suffix == ".py":
            # A lone one there is someone's script. A pair is found by its other files.
            continue
        elif is_library_file(path):
            if library := _library_of(path):
                yield library
        elif pair := _pair_of(path):
            yield pair
        elif path.name in _YAML_NAMES and not claimed:
            yield LooseYaml(path)
        elif path.name == SERVICE_FILE and not claimed:
            yield InFolder(path, located(folder))


def _agent_above(folder: Path) -> Path | None:
    """Gives the agent's folder, if `folder` is one of its steps or the `steps` folder itself."""
    if folder.parent.name == "steps" and _is_agent(folder.parent.parent):
        return folder.parent.parent
    if folder.name == "steps" and _is_agent(folder.parent):
        return folder.parent
    return None


def _in_agent(path: Path, root: Path) -> InFolder:
    if root.parent.name == "agents" or SLUG.fullmatch(root.name):
        return InFolder(path, root, agent=root.name)
    # Outside a service, the folder's name is nobody's slug, so it need not be a valid one.
    return InFolder(path, root, agent="agent")


def _is_service(folder: Path) -> bool:
    return _holds(folder, "agents/*/*.y*ml", "agents/*/*.md", "agents/*/steps", "functions/*.function")


def _is_agent(folder: Path) -> bool:
    if folder.parent.name == "agents":
        return _holds(folder, "*.y*ml", "*.md", "steps")
    if _holds(folder, "steps/*/functions.y*ml"):
        return True
    return _holds(folder, "config.yaml", "prompt.md") and _holds(folder, *_YAML_NAMES)


def _holds(folder: Path, *patterns: str) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)
