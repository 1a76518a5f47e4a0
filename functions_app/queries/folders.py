"""A stored service as a folder, and what laying another folder over it would leave."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from functions_app.airscript.credentials import is_secret_name
from functions_app.formats.function.pair import Pair
from functions_app.formats.function.saved_tests import SUFFIX
from functions_app.formats.service.agent import AgentSpec, StepSpec, yaml_path
from functions_app.formats.service.folder import Folder, config_path, digest_of, prompt_path, write_folder
from functions_app.models import Agent, Service
from functions_app.queries.agents import spec_of
from functions_app.queries.catalogue import visible_functions


def folder_of(service: Service) -> Folder:
    agents = list(service.agents.order_by("slug").prefetch_related("variables"))
    return Folder(
        tuple(function.pair for function in visible_functions(service).filter(service=service)),
        tuple(map(spec_of, agents)),
        {agent.slug: _plain_values(agent) for agent in agents},
    )


def _plain_values(agent: Agent) -> dict[str, str]:
    variables = agent.variables.all()
    return {each.name: each.value for each in variables if each.value and not is_secret_name(each.name)}


def digests_of(folder: Folder) -> dict[str, str]:
    """By path. Each variable counts on its own, so that filling one in does not hold up its config.yaml."""
    parts = write_folder(replace(folder, variables={}))
    for slug, values in folder.variables.items():
        parts |= {f"{config_path(slug)}#{name}": value for name, value in values.items()}
    return {path: digest_of(text) for path, text in parts.items()}


def keeping_the_rest(pushed: Folder, stored: Folder, paths: Collection[str]) -> Folder:
    """`pushed`, whose files are `paths`, with whatever it leaves out of its own functions and agents."""
    pairs = {pair.name: pair for pair in stored.pairs}
    agents = {spec.slug: spec for spec in stored.agents}
    return Folder(
        tuple(_pair(pair, pairs, paths) for pair in pushed.pairs),
        tuple(
            _agent(spec, agents[spec.slug], paths) if spec.slug in agents else spec for spec in pushed.agents
        ),
        {slug: {**stored.variables.get(slug, {}), **values} for slug, values in pushed.variables.items()},
    )


def _pair(pair: Pair, stored: Mapping[str, Pair], paths: Collection[str]) -> Pair:
    if pair.name in stored and f"functions/{pair.name}{SUFFIX}" not in paths:
        return replace(pair, tests=stored[pair.name].tests)
    return pair


def _agent(spec: AgentSpec, stored: AgentSpec, paths: Collection[str]) -> AgentSpec:
    slug, configured = spec.slug, config_path(spec.slug) in paths
    return replace(
        spec if configured else stored,
        prompt=(spec if prompt_path(slug) in paths else stored).prompt,
        functions_yaml=(spec if yaml_path(slug) in paths else stored).functions_yaml,
        steps=_steps(spec, stored, paths),
    )


def _steps(spec: AgentSpec, stored: AgentSpec, paths: Collection[str]) -> tuple[StepSpec, ...]:
    """A step that the folder lacks goes last, out of the way of `proceed`."""
    configured = config_path(spec.slug) in paths
    old = {step.slug: step for step in stored.steps}
    new = {}
    for step in spec.steps:
        was = old.get(step.slug, step)
        prompt = (step if prompt_path(spec.slug, step.slug) in paths else was).prompt
        new[step.slug] = replace(step, prompt=prompt, functions=(step if configured else was).functions)
    order = [*new, *old] if configured and new else [*old, *new]
    return tuple(new.get(slug) or old[slug] for slug in dict.fromkeys(order))
