"""What the functions of a functions.yaml do.

Each built-in operation is a module here with an `OPERATION`, which is all that checks, pages and calls know
of it. `operation.py` says what such a module holds, and `custom.py` is `type: custom`.
"""

from functions_app.operations.custom import Custom
from functions_app.operations.execution import Execution, Move, OperationCall, Setup
from functions_app.operations.operation import Argument, Key, Operation, Template
from functions_app.operations.registry import OPERATIONS, discover

__all__ = [
    "OPERATIONS",
    "Argument",
    "Custom",
    "Execution",
    "Key",
    "Move",
    "Operation",
    "OperationCall",
    "Setup",
    "Template",
]

discover(__path__)
