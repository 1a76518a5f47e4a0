"""The steps of a stored agent that have no way on, going by the code that its service runs."""

from functions_app.formats.service.agent import AgentSpec
from functions_app.formats.service.dead_ends import dead_end_problems, dead_ends
from functions_app.models import Agent
from functions_app.problems import Problem
from functions_app.queries.catalogue import functions_of
from functions_app.queries.libraries import libraries_with


def dead_ends_of(agent: Agent, spec: AgentSpec) -> dict[str, str]:
    """Says, by step, why a conversation gets no further. `spec` may hold text that is not saved yet."""
    if not spec.steps:
        return {}
    pairs = [function.pair for function in functions_of(agent)]
    code = {pair.name.lower(): pair.code for pair in pairs}
    return dead_ends(spec, code, libraries_with(agent.service, pairs))


def dead_end_warnings(agent: Agent, spec: AgentSpec) -> list[Problem]:
    return dead_end_problems(spec, dead_ends_of(agent, spec))
