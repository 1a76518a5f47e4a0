"""A stored service, or the platform, as a folder, and what laying another folder over it would leave."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from functions_app.airscript.credentials import is_secret_name
from functions_app.airscript.libraries import reached_libraries
from functions_app.formats.function.kinds import LIBRARY, PROMPT
from functions_app.formats.function.pair import Pair
from functions_app.formats.service.agent import AgentSpec, StepSpec, yaml_path
from functions_app.formats.service.folder import Folder, config_path, digest_of, prompt_path, write_folder
from functions_app.formats.service.folder_paths import path_of
from functions_app.formats.service.variables import Values, Withheld
from functions_app.models import Agent, Function, Service, Variable
from functions_app.queries.agents import spec_of
from functions_app.queries.catalogue import resolve, visible_functions
from functions_app.queries.libraries import libraries_of
from functions_app.queries.variables import variables_at


def folder_of(scope: Service | None) -> Folder:
    """Reads a service's own texts, agents and variables, or the platform's values and released globals."""
    agents = []
    if scope:
        agents = list(scope.agents.order_by("slug").prefetch_related("variables"))
    own_functions = visible_functions(scope, kind=None).filter(service=scope)
    return Folder(
        pairs=tuple(function.pair for function in own_functions),
        agents=tuple(spec_of(agent) for agent in agents),
        variables={agent.slug: _agent_values(agent) for agent in agents},
        service_variables=_values(variables_at(scope)),
    )


def known_paths(scope: Service | None) -> list[str]:
    """Gives the path of each library that counts in the scope, and of each prompt that is its own."""
    own_prompts = visible_functions(scope, kind=PROMPT).filter(service=scope)
    return [path_of(each.name) for each in (*resolve(scope, kind=LIBRARY).values(), *own_prompts)]


def prompt_paths(scope: Service | None) -> list[str]:
    """Gives the path of each prompt that has a name in the scope, its own or a global."""
    return [path_of(each.name) for each in resolve(scope, kind=PROMPT, with_unreleased=True).values()]


def unedited_bundled(scope: Service | None) -> list[Function]:
    """Gives the scope's own functions whose released text came with the product. A service has none."""
    own = visible_functions(scope).filter(service=scope)
    return list(own.filter(head__author="").exclude(bundled_as=""))


def with_imported_globals(scope: Service | None, folder: Folder) -> Folder:
    """Adds the global libraries that the folder's code reaches, so that it works without a console."""
    if not any(pair.imports for pair in folder.pairs):
        return folder
    own = folder.libraries
    libraries = {**libraries_of(scope), **own}
    reached: dict[str, str] = {}
    for pair in folder.pairs:
        reached |= reached_libraries(pair.code, libraries)
    imported = [Pair(LIBRARY.qualified(name), code) for name, code in reached.items() if name not in own]
    return replace(folder, pairs=(*folder.pairs, *imported))


def _agent_values(agent: Agent) -> Values:
    """Gives an agent's variables, less the secrets whose names say so already."""
    return _values(row for row in agent.variables.all() if row.value or not is_secret_name(row.name))


def _values(rows: Iterable[Variable]) -> Values:
    values: dict[str, str | Withheld] = {}
    for row in rows:
        if row.is_secret:
            values[row.name] = Withheld.SECRET
        elif row.value:
            values[row.name] = row.value
    return values


def digests_of(folder: Folder) -> dict[str, str]:
    """Gives the digest of each file that a push could overwrite, by path.

    An agent's plain value counts on its own, so that filling one in does not hold up its config.yaml.
    """
    parts = write_folder(replace(folder, variables={}, service_variables={}))
    for slug, values in folder.variables.items():
        for name, value in values.items():
            if isinstance(value, str):
                parts[f"{config_path(slug)}#{name}"] = value
    return {path: digest_of(text) for path, text in parts.items()}


def keeping_the_rest(pushed: Folder, stored: Folder, paths: Collection[str]) -> Folder:
    """Fills in, from `stored`, whatever a pushed folder leaves out of its own functions and agents.

    `paths` are the files that the push holds.
    """
    stored_pairs = {pair.name: pair for pair in stored.pairs}
    stored_agents = {spec.slug: spec for spec in stored.agents}
    pairs = [_merged_pair(pair, stored_pairs.get(pair.name), paths) for pair in pushed.pairs]
    agents = [_merged_agent(spec, stored_agents.get(spec.slug), paths) for spec in pushed.agents]
    return replace(pushed, pairs=tuple(pairs), agents=tuple(agents))


def _merged_pair(pushed: Pair, stored: Pair | None, paths: Collection[str]) -> Pair:
    if stored is None or not stored.tests or path_of(pushed.name, "tests") in paths:
        return pushed
    return replace(pushed, tests=stored.tests)


def _merged_agent(pushed: AgentSpec, stored: AgentSpec | None, paths: Collection[str]) -> AgentSpec:
    """Takes each part of an agent from the push if that holds the part's file, and otherwise as stored."""
    if stored is None:
        return pushed

    def source_of(path: str) -> AgentSpec:
        return pushed if path in paths else stored

    return replace(
        source_of(config_path(pushed.slug)),
        prompt=source_of(prompt_path(pushed.slug)).prompt,
        functions_yaml=source_of(yaml_path(pushed.slug)).functions_yaml,
        steps=_merged_steps(pushed, stored, paths),
    )


def _merged_steps(pushed: AgentSpec, stored: AgentSpec, paths: Collection[str]) -> tuple[StepSpec, ...]:
    has_config = config_path(pushed.slug) in paths
    stored_steps = {step.slug: step for step in stored.steps}
    merged = {}
    for step in pushed.steps:
        stored_step = stored_steps.get(step.slug, step)
        if prompt_path(pushed.slug, step.slug) not in paths:
            step = replace(step, prompt=stored_step.prompt)
        if not has_config:
            step = replace(step, functions=stored_step.functions)
        merged[step.slug] = step
    if not has_config:
        # Only config.yaml can change the order. New steps go last.
        return tuple((stored_steps | merged).values())
    # A step that the folder lacks goes last, out of the way of `proceed`.
    left_out = [step for slug, step in stored_steps.items() if slug not in merged]
    return (*merged.values(), *left_out)
