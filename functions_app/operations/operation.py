"""How a built-in operation describes itself: its keys, its arguments and its template."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from functions_app.integrations import Account
from functions_app.json_types import Json
from functions_app.operations.execution import Execution


@dataclass(frozen=True)
class Key:
    """A key that an operation takes in `execution`, beside `type` and `operation`. Its value is text."""

    name: str
    required: bool = False
    # None allows any text.
    choices: Collection[str] | None = None
    # The code of the problem that a value outside `choices` gets.
    problem_code: str = "bad_choice"


@dataclass(frozen=True)
class Argument:
    name: str
    description: str
    type: str = "string"


@dataclass(frozen=True)
class Template:
    """One choice in the editor's "Add a function" form, and what the entry that it adds starts with."""

    label: str
    # Suggestions for the function's name and description.
    name: str = ""
    description: str = ""
    # None when the author chooses them.
    arguments: Sequence[Argument] | None = None
    # Values for keys of `execution`. Every required key needs one.
    execution: Mapping[str, Json] = field(default_factory=dict)


@dataclass(frozen=True)
class Operation(Execution):
    """An execution of `type: builtin`. A subclass is an operation, and an instance is one entry's use of it.

    A subclass needs `name`, `template` and `run`. It may override the rest, here and in `Execution`.
    """

    # What `operation:` says in the file.
    name: ClassVar[str]
    template: ClassVar[Template]
    # Users see the operations in order of position, and then of name.
    position: ClassVar[int] = 100
    keys: ClassVar[Sequence[Key]] = ()
    # The problem that `args: []` gets, where the author chooses the arguments but must have at least one.
    no_arguments_problem: ClassVar[str | None] = None

    # The entry's values for `keys`. The required ones are all there.
    options: Mapping[str, str]

    @classmethod
    def templates(cls) -> dict[str, Template]:
        """Returns its choices in the editor's form, by id."""
        return {cls.name: cls.template}

    @property
    def title(self) -> str:
        """The name that problems with its arguments call it by."""
        return self.name

    def exact_arguments(self) -> Sequence[Argument] | None:
        """Returns the arguments that the entry must declare, or None when the author chooses them."""
        return self.template.arguments

    def credentials(self, accounts: Sequence[Account]) -> dict[str, str]:
        return {
            f"{account.provider} {account.id} {name}": value
            for account in accounts
            for name, value in (account.credentials or {}).items()
        }
