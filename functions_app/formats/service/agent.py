"""An agent as plain values: what the console stores, the API takes and a folder holds."""

from dataclasses import dataclass, replace

from functions_app.formats.service.transfer import Transfer


@dataclass(frozen=True)
class StepSpec:
    slug: str
    prompt: str = ""
    # The names of attached AirScript functions.
    functions: tuple[str, ...] = ()
    functions_yaml: str = "[]\n"


@dataclass(frozen=True)
class AgentSpec:
    slug: str
    name: str
    prompt: str = ""
    time_zone: str = "UTC"
    functions: tuple[str, ...] = ()
    # Empty when the agent has no file of its own.
    functions_yaml: str = ""
    steps: tuple[StepSpec, ...] = ()
    transfer: Transfer | None = None


def yaml_path(agent: str, step: str = "") -> str:
    """Gives a functions.yaml's place in a service's folder, which is also its name in problems."""
    if step:
        return f"agents/{agent}/steps/{step}/functions.yaml"
    return f"agents/{agent}/functions.yaml"


def with_yaml(spec: AgentSpec, step: str, text: str) -> AgentSpec:
    """Gives a copy with another functions.yaml for that step or, if `step` is blank, for the agent."""
    if not step:
        return replace(spec, functions_yaml=text)
    steps = list(spec.steps)
    for index, step_spec in enumerate(steps):
        if step_spec.slug == step:
            steps[index] = replace(step_spec, functions_yaml=text)
    return replace(spec, steps=tuple(steps))
