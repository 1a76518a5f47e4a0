"""`human_transfer`: hands the caller to a person, while transfers are open."""

from functions_app.failures import CallFailure
from functions_app.operations.execution import OperationCall, Setup
from functions_app.operations.operation import Operation, Template

TRANSFERRING = "The caller is being transferred to a person."


class HumanTransfer(Operation):
    name = "human_transfer"
    position = 40
    template = Template(
        "Transfer to a person",
        "transfer_to_staff",
        "Put the caller through when they ask for a person.",
        arguments=(),
    )

    async def run(self, call: OperationCall) -> str:
        if not call.changes.transfer():
            raise CallFailure("not_available", "Nobody can take a transfer now.")
        return TRANSFERRING

    def withheld_until(self, setup: Setup) -> str | None:
        if not setup.can_transfer:
            return "turn on transfers on the Integrations tab"
        return None


OPERATION = HumanTransfer
