"""`integration`: runs an action of an outside provider, with one of the agent's connections."""

from collections.abc import Sequence

from functions_app.failures import CallFailure
from functions_app.integrations import ACTIONS, PROVIDERS, Account, Action, choose_account
from functions_app.operations.execution import OperationCall
from functions_app.operations.operation import Argument, Key, Operation, Template


class Integration(Operation):
    """A provider's action. Each has its own template and arguments, so there is no single `template`."""

    name = "integration"
    position = 60
    keys = (Key("actionId", required=True, choices=ACTIONS, problem_code="bad_action"), Key("bindingId"))

    @classmethod
    def templates(cls) -> dict[str, Template]:
        return {action.id: _template(action) for action in ACTIONS.values()}

    @property
    def action(self) -> Action:
        return ACTIONS[self.options["actionId"]]

    @property
    def title(self) -> str:
        return self.action.id

    def exact_arguments(self) -> list[Argument]:
        return _arguments(self.action)

    async def run(self, call: OperationCall) -> str:
        account = self._account(call.accounts)
        return await self.action.run(call.provider_context(account), call.arguments)

    def allowance(self, accounts: Sequence[Account]) -> str:
        try:
            return self.action.describe(self._account(accounts))
        except CallFailure:
            return "It is not connected at the moment, so a call will fail."

    def connection_problem(self, accounts: Sequence[Account]) -> str | None:
        try:
            self._account(accounts)
        except CallFailure as failure:
            return str(failure)
        return None

    def _account(self, accounts: Sequence[Account]) -> Account:
        return choose_account(accounts, self.action.id, self.options.get("bindingId"))


def _template(action: Action) -> Template:
    return Template(
        label=f"{PROVIDERS[action.provider].label}: {action.label}",
        name=action.id.partition(".")[2],
        description=action.description,
        arguments=_arguments(action),
        execution={"actionId": action.id},
    )


def _arguments(action: Action) -> list[Argument]:
    return [Argument(name, action.argument_help[name], kind) for name, kind in action.arguments.items()]


OPERATION = Integration
