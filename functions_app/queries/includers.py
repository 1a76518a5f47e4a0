"""What includes a prompt, and what a change to prompts would do to all that."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from functions_app.formats.function.kinds import PROMPT, kind_of
from functions_app.formats.prompts.checks import check_prompt, new_faults
from functions_app.formats.prompts.includes import OPENING, Prompts, includes_in
from functions_app.formats.prompts.names import key_of
from functions_app.formats.service.folder import prompt_path
from functions_app.formats.text import clean_text
from functions_app.models import Agent, Function, Service, Step
from functions_app.problems import Problem, has_errors
from functions_app.queries.catalogue import globals_in, of_kind, resolve, visible_functions
from functions_app.queries.dependants import Change
from functions_app.queries.prompts import prompts_of, texts_of


@dataclass(frozen=True)
class Includer:
    """A text that may include prompts: an agent's, a step's or another prompt's."""

    text: str
    # None for a global prompt.
    service: Service | None
    agent: Agent | None = None
    step: str = ""
    prompt: Function | None = None

    @property
    def file(self) -> str:
        """Its path in a service's folder."""
        if self.agent:
            return prompt_path(self.agent.slug, self.step)
        assert self.prompt is not None
        return PROMPT.file(self.prompt.name)

    @property
    def label(self) -> str:
        if self.prompt:
            return self.prompt.bare_name
        if self.step:
            return f"{self.agent}, step {self.step}"
        return str(self.agent)


def includers_by_key(scope: Service | None) -> dict[str, list[Includer]]:
    """Gives what itself includes each name. For the platform, in every service that gets the global."""
    hidden = set()
    prompts = list(resolve(scope, kind=PROMPT, with_unreleased=True).values())
    if scope is None:
        services_own = list(_services_prompts())
        hidden = {(prompt.service, prompt.key) for prompt in services_own}
        prompts += services_own
    includers = [*_agents_texts(scope), *(_as_includer(prompt) for prompt in prompts)]
    found = defaultdict(list)
    for includer in includers:
        for key in {include.key for include in includes_in(includer.text)}:
            if (includer.service, key) not in hidden:
                found[key].append(includer)
    return dict(found)


def includers_of(scope: Service | None, name: str) -> list[Includer]:
    """Lists what itself includes a prompt, such as `prompt.Tone`."""
    return includers_by_key(scope).get(name.lower(), [])


def prompts_after(scope: Service | None, change: Change) -> Prompts:
    """Gives the prompts that would count in a scope after a change of its own."""
    return _changed(scope, _prompts_before(scope, change), change)


def change_problems(scope: Service | None, change: Change) -> list[Problem]:
    """Checks a change's prompts, and finds what it newly breaks in the scope's other prompts and agents."""
    if not _has_prompt(change):
        return []
    before = _prompts_before(scope, change)
    after = _changed(scope, before, change)
    own = [problem for name in _texts_in(change) for problem in check_prompt(name, after)]
    texts = {}
    if scope:
        texts = {includer.file: includer.text for includer in _agents_texts(scope)}
    # What includes a broken prompt is broken too, and need not be told.
    reported = {problem.code for problem in own}
    return own + [each for each in new_faults(before, after, texts) if each.code not in reported]


def services_problems(change: Change) -> list[Problem]:
    """Warns of what these global prompts break in the services that get them, none of which has a veto."""
    if not _has_prompt(change):
        return []
    changed = {name.lower() for name in change.names}
    others = [prompt for prompt in _global_prompts() if prompt.key not in changed]
    own_prompts = defaultdict(list)
    for prompt in _services_prompts():
        own_prompts[prompt.service].append(prompt)
    texts: dict[Service | None, dict[str, str]] = defaultdict(dict)
    for includer in _agents_texts(None):
        texts[includer.service][includer.file] = includer.text
    problems = []
    for service in change.trial or Service.objects.all():
        inherited = _texts_run_by([service], others)
        own = texts_of(own_prompts[service])
        without = Prompts({**inherited, **own})
        after = Prompts(_texts_in(change)).with_texts(without.texts)
        for fault in new_faults(without, after, texts[service])[:1]:
            problems.append(replace(fault, severity="warning", message=f"In {service}: {fault.message}"))
    return problems


def prompt_problems(scope: Service | None, change: Change) -> list[Problem]:
    """Lists all that saving these prompts would meet, or that they meet as they are saved."""
    problems = change_problems(scope, change)
    if scope is None and not has_errors(problems):
        problems += services_problems(change)
    return problems


def _prompts_before(scope: Service | None, change: Change) -> Prompts:
    if change.trial:
        return Prompts(_texts_run_by(change.trial, _global_prompts()))
    return prompts_of(scope)


def _changed(scope: Service | None, before: Prompts, change: Change) -> Prompts:
    removed = {name.lower() for name in change.removed}
    texts = {name: text for name, text in before.texts.items() if key_of(name) not in removed}
    if scope and removed:
        texts |= texts_of(each for key, each in globals_in(scope, kind=PROMPT).items() if key in removed)
    return Prompts(texts).with_texts(_texts_in(change))


def _global_prompts() -> list[Function]:
    return list(
        visible_functions(None, kind=PROMPT, with_unreleased=True).prefetch_related("trial__tried_in")
    )


def _texts_run_by(services: Sequence[Service], prompts: Iterable[Function]) -> dict[str, str]:
    """Gives the globals' released texts, but a trial's where all these services run it."""
    texts = {}
    for prompt in prompts:
        if set(services) <= set(prompt.trial_services):
            texts[prompt.bare_name] = prompt.newest.code
        elif prompt.is_released:
            texts[prompt.bare_name] = prompt.current.code
    return texts


def _has_prompt(change: Change) -> bool:
    return any(kind_of(name) is PROMPT for name in change.names)


def _texts_in(change: Change) -> dict[str, str]:
    return {PROMPT.bare(pair.name): clean_text(pair.code) for pair in change.pairs if pair.kind is PROMPT}


def _services_prompts() -> Iterable[Function]:
    prompts = Function.objects.filter(of_kind(PROMPT), service__isnull=False, deleted_at=None)
    return prompts.select_related("head", "service").order_by("service", "key")


def _as_includer(prompt: Function) -> Includer:
    """Gives a prompt with all its text that runs. During a trial, that is the released text too."""
    text = prompt.current.code
    if prompt.trial:
        text += "\n" + prompt.trial.code
    return Includer(text, prompt.service, prompt=prompt)


def _agents_texts(scope: Service | None) -> Iterator[Includer]:
    """Gives the agents' and steps' prompts that may have an include: for the platform, in every service."""
    agents = Agent.objects.select_related("service")
    if scope:
        agents = agents.filter(service=scope)
    for agent in agents.filter(prompt__contains=OPENING):
        yield Includer(agent.prompt, agent.service, agent)
    steps = Step.objects.filter(agent__in=agents, prompt__contains=OPENING)
    for step in steps.select_related("agent__service").order_by("agent", "position"):
        yield Includer(step.prompt, step.agent.service, step.agent, step.slug)
