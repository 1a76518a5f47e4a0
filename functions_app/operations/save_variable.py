"""`save_variable`: keeps the call's arguments in the conversation."""

from functions_app.operations.execution import OperationCall
from functions_app.operations.operation import Operation, Template


class SaveVariable(Operation):
    name = "save_variable"
    position = 10
    template = Template("Remember values")
    no_arguments_problem = (
        "save_variable saves its arguments, so it needs at least one. Add what is to be remembered."
    )

    async def run(self, call: OperationCall) -> str:
        call.changes.save(call.arguments)
        return f"Saved {', '.join(call.arguments)}."


OPERATION = SaveVariable
