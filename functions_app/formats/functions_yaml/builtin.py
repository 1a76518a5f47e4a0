"""An execution of `type: builtin`, and the arguments that each operation takes."""

from collections.abc import Mapping

from functions_app.formats.functions_yaml.arguments import TYPES
from functions_app.formats.functions_yaml.function import Builtin
from functions_app.formats.yaml.source import YamlSource, nearest, shown
from functions_app.formats.yaml.tree import Node
from functions_app.integrations import ACTIONS

OPERATIONS = ("save_variable", "proceed", "end_call", "human_transfer", "send_sms", "integration")
BUILTIN_FIELDS = ("operation", "step", "actionId", "bindingId")

_FIXED_ARGUMENTS: Mapping[str, Mapping[str, str]] = {
    "end_call": {},
    "human_transfer": {},
    "send_sms": {"to": "string", "message": "string"},
}
_REQUIRED = {"integration": ["actionId"]}
_OPTIONAL = {"proceed": ["step"], "integration": ["bindingId"]}
_MISPLACED = {
    "step": "It belongs to operation: proceed only.",
    "actionId": "It belongs to operation: integration only.",
    "bindingId": "It belongs to operation: integration only.",
}


def read_builtin(source: YamlSource, node: Node, fields: dict[str, Node]) -> Builtin:
    operation = source.choice_of(fields.get("operation"), "The operation", OPERATIONS, "bad_operation") or ""
    required = ["type", "operation", *_REQUIRED.get(operation, ())]
    optional = _OPTIONAL.get(operation, ()) if operation else BUILTIN_FIELDS[1:]
    source.check_fields(node, "This execution", required, optional, reasons=_MISPLACED)
    if operation == "proceed":
        return Builtin(operation, step=_optional_text(source, fields, "step"))
    if operation == "integration":
        action = source.choice_of(fields.get("actionId"), "The actionId", ACTIONS, "bad_action")
        return Builtin(operation, action_id=action, binding_id=_optional_text(source, fields, "bindingId"))
    return Builtin(operation)


def _optional_text(source: YamlSource, fields: dict[str, Node], name: str) -> str | None:
    node = fields.get(name)
    return None if node is None or node.is_null else source.text_of(node, name)


def check_builtin_arguments(source: YamlSource, execution: Builtin, key: Node, args: Node) -> None:
    """`key` is the word args, and `args` its value."""
    if not isinstance(args.value, list):
        return
    if execution.operation == "save_variable" and not args.value:
        message = "save_variable saves its arguments, so it needs at least one. Add what is to be remembered."
        source.report(key, "wrong_arguments", message)
    elif execution.action_id:
        _check_exact(source, execution.action_id, ACTIONS[execution.action_id].arguments, key, args.value)
    elif (wanted := _FIXED_ARGUMENTS.get(execution.operation)) is not None:
        _check_exact(source, execution.operation, wanted, key, args.value)


def _check_exact(
    source: YamlSource, what: str, wanted: Mapping[str, str], key: Node, items: list[Node]
) -> None:
    if items and not wanted:
        source.report(key, "wrong_arguments", f"{what} takes no arguments. Write args: [].")
        return
    given = _by_name(items)
    absent = [name for name in wanted if name not in given]
    rule = f"Its arguments are exactly {', '.join(wanted)}."
    for name, fields in given.items():
        if name in wanted:
            _check_type(source, f"{name} of {what}", wanted[name], fields.get("type"))
            continue
        if near := nearest(name, absent):
            absent.remove(near)
        fix = source.replacement(fields["name"], near) if near else None
        source.report(fields["name"], "wrong_arguments", f"{what} takes no {shown(name)}. {rule}", fix)
    if absent:
        source.report(key, "wrong_arguments", f"{what} also needs {', '.join(absent)}. {rule}")


def _by_name(items: list[Node]) -> dict[str, dict[str, Node]]:
    mappings = [item.value for item in items if isinstance(item.value, dict) and "name" in item.value]
    return {name: fields for fields in mappings if isinstance(name := fields["name"].value, str)}


def _check_type(source: YamlSource, what: str, wanted: str, node: Node | None) -> None:
    if node and node.value in TYPES and node.value != wanted:
        fix = source.replacement(node, wanted)
        source.report(node, "wrong_arguments", f"The argument {what} must have type: {wanted}.", fix)
