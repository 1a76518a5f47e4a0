"""functions.yaml: a list of functions that need no code."""

from dataclasses import dataclass

from functions_app.formats.function.definition import Definition
from functions_app.formats.functions_yaml.arguments import (
    closed_object,
    read_arguments,
    read_description,
    read_name,
)
from functions_app.formats.functions_yaml.builtin import BUILTIN_FIELDS, check_builtin_arguments, read_builtin
from functions_app.formats.functions_yaml.custom import CUSTOM_FIELDS, read_custom
from functions_app.formats.functions_yaml.function import Builtin, Custom, YamlFunction
from functions_app.formats.yaml.source import YamlSource
from functions_app.formats.yaml.tree import Node
from functions_app.problems import Problem

MAX_DESCRIPTION = 2048
_FIELDS = ("name", "description", "args", "execution")
_MISPLACED = dict.fromkeys((*CUSTOM_FIELDS, *BUILTIN_FIELDS), "Indent it so that it is inside execution.")


@dataclass(frozen=True)
class Entry:
    """As much of an entry as could be read, so that the rules between files reach a faulty one too."""

    node: Node
    fields: dict[str, Node]
    declared: YamlFunction | None
    name: str | None
    execution: Custom | Builtin | None


def read_functions_yaml(text: str, *, file: str) -> tuple[list[YamlFunction], list[Problem]]:
    """The entries that are valid, and every problem that the file has on its own."""
    source = YamlSource(text, file=file)
    return [entry.declared for entry in read_entries(source) if entry.declared], source.problems


def read_entries(source: YamlSource) -> list[Entry]:
    if source.root is None:
        return []
    if not isinstance(source.root.value, list):
        message = 'This file must be a list, with nothing above it: start each function with "- name:".'
        source.report(source.root, "wrong_type", f"{message} Write [] for none.")
        return []
    taken: dict[str, int] = {}
    mappings = [(node, source.mapping_of(node, "A function")) for node in source.root.value]
    return [_entry(source, node, fields, taken) for node, fields in mappings if fields is not None]


def _entry(source: YamlSource, node: Node, fields: dict[str, Node], taken: dict[str, int]) -> Entry:
    errors_before = source.error_count
    source.check_fields(node, "This function", _FIELDS, reasons=_MISPLACED)
    name = read_name(source, node, fields.get("name"), taken)
    description = read_description(source, fields.get("description"), MAX_DESCRIPTION)
    parameters = closed_object(read_arguments(source, fields.get("args")))
    execution = _execution(source, fields["execution"]) if "execution" in fields else None
    if isinstance(execution, Builtin) and "args" in fields:
        check_builtin_arguments(source, execution, node.keys["args"], fields["args"])
    declared = None
    if name and execution and source.error_count == errors_before and not node.flawed:
        declared = YamlFunction(Definition(name, description, parameters), execution, source.line_of(node))
    return Entry(node, fields, declared, name, execution)


def _execution(source: YamlSource, node: Node) -> Custom | Builtin | None:
    if (fields := source.mapping_of(node, "execution")) is None:
        return None
    kind = source.choice_of(fields.get("type"), "An execution's type", ("custom", "builtin"), "bad_type")
    if kind is None:
        source.check_fields(node, "This execution", ["type"], [*CUSTOM_FIELDS, *BUILTIN_FIELDS])
        return None
    return read_custom(source, node, fields) if kind == "custom" else read_builtin(source, node, fields)
