"""A correct functions.yaml entry for each kind of function."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from functions_app.integrations import ACTIONS, PROVIDERS

Argument = Mapping[str, str]


@dataclass(frozen=True)
class Kind:
    label: str
    # Suggestions.
    name: str
    description: str
    execution: Mapping[str, Any]
    # None when the author chooses them.
    arguments: Sequence[Argument] | None = None

    def entry(
        self, name: str, description: str, arguments: Sequence[Argument], **execution: Any
    ) -> dict[str, Any]:
        given = {field: value for field, value in execution.items() if value}
        return {
            "name": name,
            "description": description,
            "args": [dict(each) for each in (arguments if self.arguments is None else self.arguments)],
            "execution": {**self.execution, **given},
        }


def _builtin(operation: str, **more: str) -> dict[str, str]:
    return {"type": "builtin", "operation": operation, **more}


def _argument(name: str, description: str, type: str = "string") -> Argument:
    return {"name": name, "type": type, "description": description}


def kinds() -> dict[str, Kind]:
    request = {"type": "custom", "url": "", "method": "POST", "headers": {}, "timeout": 10_000}
    text = [_argument("to", "The caller's own number."), _argument("message", "At most 1,000 characters.")]
    return {
        "custom": Kind("Send an HTTP request", "", "", request),
        "save_variable": Kind("Remember values", "", "", _builtin("save_variable")),
        "proceed": Kind(
            "Move to another step", "move_on", "Move on once this step is done.", _builtin("proceed")
        ),
        "end_call": Kind(
            "End the call", "hang_up", "End the call after saying goodbye.", _builtin("end_call"), []
        ),
        "human_transfer": Kind(
            "Transfer to a person",
            "transfer_to_staff",
            "Put the caller through when they ask for a person.",
            _builtin("human_transfer"),
            [],
        ),
        "send_sms": Kind(
            "Text the caller", "text_caller", "Send the caller a text.", _builtin("send_sms"), text
        ),
        **{id: _integration(id) for id in ACTIONS},
    }


def _integration(id: str) -> Kind:
    action = ACTIONS[id]
    arguments = [_argument(name, action.argument_help[name], type) for name, type in action.arguments.items()]
    label, execution = (
        f"{PROVIDERS[action.provider].label}: {action.label}",
        _builtin("integration", actionId=id),
    )
    return Kind(label, id.partition(".")[2], action.description, execution, arguments)
