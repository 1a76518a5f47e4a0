"""A service as a folder: its functions, libraries and prompts, its agents and its variables, as text."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256

from functions_app.airscript.libraries import NO_LIBRARIES, Libraries
from functions_app.formats.function.kinds import FUNCTION, KINDS, LIBRARY, PROMPT, Kind, kind_of, shown_name
from functions_app.formats.function.pair import Pair, check_pair
from functions_app.formats.prompts.checks import check_includes, check_prompt
from functions_app.formats.prompts.includes import Prompts
from functions_app.formats.schema.json_source import SURROGATE
from functions_app.formats.service.agent import AgentSpec, StepSpec, yaml_path
from functions_app.formats.service.agent_checks import check_agent, slug_problem
from functions_app.formats.service.agent_config import read_config, write_config
from functions_app.formats.service.folder_paths import (
    SERVICE_FILE,
    file_problem,
    in_service_folder,
    is_in_folder_of,
    owner_of,
    path_of,
    paths_by_file,
    sort_paths,
)
from functions_app.formats.service.spellings import respelled
from functions_app.formats.service.variables import Values, is_manifest, read_service_file, write_service_file
from functions_app.formats.text import clean_text, size_problem
from functions_app.formats.yaml.source import YamlSource
from functions_app.problems import Problem, has_errors


@dataclass(frozen=True)
class Folder:
    """What a service's folder holds. The platform's has no agents."""

    # Functions, libraries and prompts.
    pairs: tuple[Pair, ...]
    agents: tuple[AgentSpec, ...]
    # By agent slug.
    variables: Mapping[str, Values]
    service_variables: Values = field(default_factory=dict)

    @property
    def functions(self) -> tuple[Pair, ...]:
        return tuple(pair for pair in self.pairs if pair.kind is FUNCTION)

    @property
    def libraries(self) -> Libraries:
        return libraries_among(self.pairs)

    @property
    def prompts(self) -> dict[str, str]:
        """The text of each prompt, by its name without `prompt.`."""
        return {PROMPT.bare(pair.name): pair.code for pair in self.pairs if pair.kind is PROMPT}

    @property
    def agents_prompts(self) -> dict[str, str]:
        """The own prompt of each agent and step, by path."""
        texts = {}
        for spec in self.agents:
            texts[prompt_path(spec.slug)] = spec.prompt
            texts |= {prompt_path(spec.slug, step.slug): step.prompt for step in spec.steps}
        return texts

    def without(self, kinds: Collection[Kind]) -> "Folder":
        return replace(self, pairs=tuple(pair for pair in self.pairs if pair.kind not in kinds))


def libraries_among(pairs: Iterable[Pair]) -> Libraries:
    return {LIBRARY.bare(pair.name): pair.code for pair in pairs if pair.kind is LIBRARY}


def read_folder(
    files: Mapping[str, str], *, other_prompts: Mapping[str, str] | None = None
) -> tuple[Folder, list[Problem]]:
    """Reads a folder's files, and makes every check that needs no database.

    With an error, the folder is only what could be read. Its texts may include `other_prompts` too.
    """
    folder, problems = parse_folder(files)
    problems += [problem for spec in folder.agents for problem in check_agent(spec)]
    prompts = Prompts({**(other_prompts or {}), **folder.prompts})
    problems += map(_with_globals_in_mind, include_problems(folder, prompts))
    return folder, sorted(problems, key=lambda problem: (problem.file, problem.line, problem.column))


def include_problems(folder: Folder, prompts: Prompts) -> list[Problem]:
    """Checks each {{prompt:Name}} in the folder. `prompts` has all that count, the folder's own too."""
    problems = [problem for name in folder.prompts for problem in check_prompt(name, prompts)]
    for path, text in folder.agents_prompts.items():
        problems += check_includes(text, prompts, file=path)
    return problems


def _with_globals_in_mind(problem: Problem) -> Problem:
    """Qualifies the warning of an unknown name, since a service's folder does not show the globals."""
    if problem.code != "unknown_prompt":
        return problem
    return replace(problem, message=f"{problem.message} Ignore this if the console has it as a global.")


def parse_folder(
    files: Mapping[str, str],
    *,
    other_functions: Collection[str] | None = None,
    other_libraries: Libraries = NO_LIBRARIES,
) -> tuple[Folder, list[Problem]]:
    """Reads a folder's files as `read_folder` does, but leaves `check_agent` and includes to the caller.

    Given `other_functions`, agents may attach only those and the folder's own.
    Code may import `other_libraries` too.
    """
    paths, problems = sort_paths(files)
    texts = respelled({path: clean_text(files[path]) for path in paths})
    pairs = tuple(pair for kind in KINDS for pair in _pairs(texts, kind, problems))
    libraries = {**other_libraries, **libraries_among(pairs)}
    for pair in pairs:
        problems += in_service_folder(pair, check_pair(pair, libraries).problems)
    known = None
    if other_functions is not None:
        known = {name.lower() for name in (*other_functions, *_names(texts, FUNCTION))}
    agents = []
    variables = {}
    for slug, agent_texts in _by_agent(texts).items():
        spec, variables[slug] = _agent(slug, agent_texts, known, problems)
        agents.append(spec)
    return Folder(pairs, tuple(agents), variables, _service_variables(texts, problems)), problems


def with_unread(problems: Iterable[Problem], unread: Sequence[Problem]) -> list[Problem]:
    """Puts the problems of unreadable files first, and drops any other about them, such as "missing"."""
    explained = {problem.file for problem in unread}
    others = [problem for problem in problems if problem.file not in explained]
    if has_errors([problem for problem in unread if is_in_folder_of(problem.file, [LIBRARY])]):
        others = [problem for problem in others if problem.code != "unknown_library"]
    return [*unread, *others]


def write_folder(folder: Folder) -> dict[str, str]:
    """Writes a folder as texts by path. An optional file with nothing in it is left out."""
    files: dict[str, str] = {}
    for pair in folder.pairs:
        paths = paths_by_file(pair)
        files |= {paths[file]: text for file, text in pair.files.items()}
    for spec in folder.agents:
        files[config_path(spec.slug)] = write_config(spec, folder.variables.get(spec.slug, {}))
        optional = {prompt_path(spec.slug): spec.prompt, yaml_path(spec.slug): spec.functions_yaml}
        for step in spec.steps:
            files[yaml_path(spec.slug, step.slug)] = step.functions_yaml
            optional[prompt_path(spec.slug, step.slug)] = step.prompt
        files.update({path: text for path, text in optional.items() if text})
    if folder.service_variables:
        files[SERVICE_FILE] = write_service_file(folder.service_variables)
    return dict(sorted(files.items()))


def digest_of(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


def config_path(agent: str) -> str:
    return f"agents/{agent}/config.yaml"


def prompt_path(agent: str, step: str = "") -> str:
    return yaml_path(agent, step).removesuffix("functions.yaml") + "prompt.md"


def _names(paths: Iterable[str], kind: Kind) -> list[str]:
    owners = set(filter(None, map(owner_of, paths)))
    return sorted(name for its_kind, name in owners if its_kind is kind)


def _pairs(texts: dict[str, str], kind: Kind, problems: list[Problem]) -> Iterator[Pair]:
    """Gives each of this kind that has all the files that it needs, and adds what is wrong to `problems`."""
    first_names: dict[str, str] = {}
    for name in _names(texts, kind):
        paths = {part: path_of(name, part, kind=kind) for part in kind.parts}
        first = first_names.setdefault(name.casefold(), name)
        if first != name:
            both = f"{shown_name(name)} and {shown_name(first)}"
            message = f"{both} differ only in letter case. Rename one of them."
            problems.append(file_problem(paths["code"], "name_collision", message))
        missing = [part for part in kind.parts if part != "tests" and paths[part] not in texts]
        if missing:
            file = kind.file(name, missing[0])
            message = f"{file} is missing. A function needs both {name}.py and {name}.function."
            problems.append(file_problem(paths[missing[0]], "missing_file", message))
        elif kind_of(name) is not kind:
            # As functions/lib.crm.py, which would be stored as a library.
            problems.append(file_problem(paths["code"], "bad_name", str(kind.name_problem(name))))
        else:
            yield Pair(name, **{part: texts.get(path, "") for part, path in paths.items()})


def _service_variables(texts: dict[str, str], problems: list[Problem]) -> Values:
    text = texts.get(SERVICE_FILE, "")
    if is_manifest(text):
        return {}
    source = YamlSource(text, file=SERVICE_FILE)
    variables = read_service_file(source)
    problems += source.problems
    return variables


def _by_agent(texts: dict[str, str]) -> dict[str, dict[str, str]]:
    agents: dict[str, dict[str, str]] = defaultdict(dict)
    for path, text in texts.items():
        if path.startswith("agents/"):
            agents[path.split("/")[1]][path] = text
    return dict(sorted(agents.items()))


def _agent(
    slug: str, texts: dict[str, str], known: set[str] | None, problems: list[Problem]
) -> tuple[AgentSpec, Values]:
    """Reads one agent and its variables from its files, and adds what is wrong to `problems`."""
    config = YamlSource(texts.get(config_path(slug), ""), file=config_path(slug))
    step_folders = _step_folders(texts)
    bare, variables = read_config(config, slug, step_folders, known)
    spec = replace(
        bare,
        prompt=texts.get(prompt_path(slug), ""),
        functions_yaml=texts.get(yaml_path(slug), ""),
        steps=tuple(_filled_step(slug, step, texts) for step in bare.steps),
    )
    message = slug_problem(slug, "an agent's folder")
    if message:
        problems.append(file_problem(next(iter(texts)), "bad_slug", message))
    for path in {yaml_path(slug, step) for step in step_folders} - texts.keys():
        message = "Every step needs a functions.yaml. Create this file; it may hold just []."
        problems.append(file_problem(path, "missing_file", message))
    problems += config.problems
    problems += _prompt_problems(texts)
    return spec, variables


def _step_folders(paths: Iterable[str]) -> list[str]:
    steps = set()
    for path in paths:
        match path.split("/"):
            case ["agents", _, "steps", step, _]:
                steps.add(step)
    return sorted(steps)


def _filled_step(agent: str, step: StepSpec, texts: dict[str, str]) -> StepSpec:
    prompt = texts.get(prompt_path(agent, step.slug), "")
    return replace(step, prompt=prompt, functions_yaml=texts.get(yaml_path(agent, step.slug), ""))


def _prompt_problems(texts: dict[str, str]) -> Iterator[Problem]:
    for path, text in texts.items():
        if not path.endswith("/prompt.md"):
            continue
        if "\0" in text or SURROGATE.search(text):
            yield file_problem(path, "encoding", "This file is not UTF-8 text. Save it again as UTF-8.")
        elif problem := size_problem(len(text.encode()), file=path):
            yield problem
