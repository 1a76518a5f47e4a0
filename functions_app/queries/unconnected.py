"""What an agent's declared functions lack besides values: a connection, an SMS sender or transfers."""

from itertools import chain

from functions_app.formats.functions_yaml.reading import read_functions_yaml
from functions_app.models import Agent
from functions_app.operations import Setup
from functions_app.queries.agents import yaml_heads
from functions_app.queries.connections import accounts_of


def unmet_needs(agent: Agent) -> list[str]:
    """Gives a sentence for each thing that is left to do on the agent's Integrations tab."""
    accounts = accounts_of(agent)
    setup = Setup(accounts, can_transfer=bool(agent.transfer.get("enabled")))
    files = [read_functions_yaml(head.text, file="functions.yaml") for head in yaml_heads(agent).values()]
    sentences = []
    for function in chain.from_iterable(functions for functions, _problems in files):
        problem = function.execution.connection_problem(accounts)
        if problem:
            sentences.append(problem)
        advice = function.execution.withheld_until(setup)
        if advice:
            sentences.append(f"{function.definition.name} is not offered until you {advice}.")
    return list(dict.fromkeys(sentences))
