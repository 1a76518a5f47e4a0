"""Reads and checks one functions.yaml: a list of functions that need no code."""

from collections.abc import Collection
from dataclasses import dataclass

from functions_app.formats.function.definition import Definition
from functions_app.formats.functions_yaml.arguments import (
    closed_object,
    read_arguments,
    read_description,
    read_name,
)
from functions_app.formats.functions_yaml.auth import check_clashes
from functions_app.formats.functions_yaml.builtin import builtin_fields, check_builtin_arguments, read_builtin
from functions_app.formats.functions_yaml.custom import CUSTOM_FIELDS, read_custom
from functions_app.formats.functions_yaml.function import YamlFunction
from functions_app.formats.yaml.source import YamlSource
from functions_app.formats.yaml.tree import Node
from functions_app.operations import Execution
from functions_app.problems import Problem

MAX_DESCRIPTION = 2048
_FIELDS = ("name", "description", "args", "execution")


@dataclass(frozen=True)
class Entry:
    """As much of an entry as could be read, so that the rules between files reach a faulty one too."""

    node: Node
    fields: dict[str, Node]
    # None if the entry has an error.
    declared: YamlFunction | None
    name: str | None
    execution: Execution | None


def read_functions_yaml(text: str, *, file: str) -> tuple[list[YamlFunction], list[Problem]]:
    """Returns the functions whose entries are valid, and every problem that the file has on its own."""
    source = YamlSource(text, file=file)
    functions = [entry.declared for entry in read_entries(source) if entry.declared]
    return functions, source.problems


def read_entries(source: YamlSource) -> list[Entry]:
    """Reads every entry, faulty ones too, and reports their problems to `source`."""
    if source.root is None:
        return []
    if not isinstance(source.root.value, list):
        message = 'This file must be a list, with nothing above it: start each function with "- name:".'
        source.report(source.root, "wrong_type", f"{message} Write [] for none.")
        return []
    taken: dict[str, int] = {}
    mappings = [(node, source.mapping_of(node, "A function")) for node in source.root.value]
    return [_read_entry(source, node, fields, taken) for node, fields in mappings if fields is not None]


def _read_entry(source: YamlSource, node: Node, fields: dict[str, Node], taken: dict[str, int]) -> Entry:
    errors_before = source.error_count
    misplaced = dict.fromkeys(_execution_fields(), "Indent it so that it is inside execution.")
    source.check_fields(node, "This function", _FIELDS, reasons=misplaced)
    name = read_name(source, node, fields.get("name"), taken)
    description = read_description(source, fields.get("description"), MAX_DESCRIPTION)
    arguments = read_arguments(source, fields.get("args"))
    parameters = closed_object(arguments)
    execution = _read_execution(source, node, fields, arguments)
    is_valid = source.error_count == errors_before and not node.flawed
    declared = None
    if name and execution and is_valid:
        declared = YamlFunction(Definition(name, description, parameters), execution, source.line_of(node))
    return Entry(node, fields, declared, name, execution)


def _read_execution(
    source: YamlSource, entry: Node, entry_fields: dict[str, Node], arguments: Collection[str]
) -> Execution | None:
    """Reads an entry's execution, and holds the entry's arguments to those that it takes."""
    node = entry_fields.get("execution")
    fields = source.mapping_of(node, "execution")
    if node is None or fields is None:
        return None
    kind = source.choice_of(fields.get("type"), "An execution's type", ("custom", "builtin"), "bad_type")
    if kind is None:
        source.check_fields(node, "This execution", ["type"], _execution_fields())
        return None
    if kind == "custom":
        custom = read_custom(source, node, fields, arguments)
        check_clashes(source, custom, fields, entry_fields.get("args"))
        return custom
    operation = read_builtin(source, node, fields)
    if operation and "args" in entry_fields:
        check_builtin_arguments(source, operation, entry.keys["args"], entry_fields["args"])
    return operation


def _execution_fields() -> list[str]:
    return [*CUSTOM_FIELDS, *builtin_fields()]
