"""`end_call`: ends the conversation."""

from functions_app.operations.execution import OperationCall
from functions_app.operations.operation import Operation, Template

ENDED = "The conversation has ended."


class EndCall(Operation):
    name = "end_call"
    position = 30
    template = Template("End the call", "hang_up", "End the call after saying goodbye.", arguments=())

    async def run(self, call: OperationCall) -> str:
        call.changes.end()
        return ENDED


OPERATION = EndCall
