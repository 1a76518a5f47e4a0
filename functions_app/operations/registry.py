"""The operations that this package holds."""

from collections.abc import Iterable
from importlib import import_module
from pkgutil import iter_modules

from functions_app.operations.operation import Operation

# By name, in the order in which users see them.
OPERATIONS: dict[str, type[Operation]] = {}


def discover(folders: Iterable[str]) -> None:
    """Fills OPERATIONS with the `OPERATION` of every module that has one."""
    modules = [import_module(module.name) for module in iter_modules(folders, f"{__package__}.")]
    found = [module.OPERATION for module in modules if hasattr(module, "OPERATION")]
    found.sort(key=lambda operation: (operation.position, operation.name))
    OPERATIONS.clear()
    OPERATIONS.update({operation.name: operation for operation in found})
