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
    """A functions.yaml's place in a service's folder, which is also its name in problems."""
    return f"agents/{agent}/steps/{step}/functions.yaml" if step else f"agents/{agent}/functions.yaml"


def with_yaml(spec: AgentSpec, step: str, text: str) -> AgentSpec:
    """With another functions.yaml for that step or, if `step` is blank, for the agent."""
    if not step:
        return replace(spec, functions_yaml=text)
    steps = (replace(each, functions_yaml=text) if each.slug == step else each for each in spec.steps)
    return replace(spec, steps=tuple(steps))
