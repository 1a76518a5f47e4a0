"""`proceed`: moves the conversation to another step, and keeps the call's arguments in it."""

from functions_app.operations.execution import Move, OperationCall
from functions_app.operations.operation import Key, Operation, Template


class Proceed(Operation):
    name = "proceed"
    position = 20
    template = Template("Move to another step", "move_on", "Move on once this step is done.")
    keys = (Key("step"),)

    async def run(self, call: OperationCall) -> str:
        step = call.changes.proceed(self.options.get("step"))
        call.changes.save(call.arguments)
        return f"Moved on to the step {step}."

    def move(self) -> Move:
        return Move(key="step", step=self.options.get("step"))


OPERATION = Proceed
