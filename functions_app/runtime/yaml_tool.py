"""A function from a functions.yaml as a Tool. What it does is in `functions_app.operations`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from functions_app.failures import CallFailure
from functions_app.formats.functions_yaml.function import YamlFunction
from functions_app.integrations import Account
from functions_app.operations import Execution, OperationCall
from functions_app.outbound.http import HttpFailure
from functions_app.runtime.call import Call
from functions_app.runtime.sending import send_request, status_error
from functions_app.runtime.tool import Tool
from functions_app.runtime.values import VariableValue


def yaml_tool(
    declared: YamlFunction, accounts: Sequence[Account], variables: Mapping[str, VariableValue]
) -> Tool:
    """Builds the tool for an agent that has `accounts` and `variables`.

    Its description gains what the accounts allow.
    """
    definition = declared.definition
    execution = declared.execution
    allowance = execution.allowance(accounts)
    if allowance:
        definition = replace(definition, description=f"{definition.description.rstrip()}\n\n{allowance}")
    credentials = execution.credentials(accounts) | _plain_keys(execution, variables)
    return Tool(definition, tuple(execution.variables()), partial(_execute, execution, accounts), credentials)


def _plain_keys(execution: Execution, variables: Mapping[str, VariableValue]) -> dict[str, str]:
    """Gives the plain values that it signs in with, which its runs hide as they do a secret."""
    keys = {}
    for use in execution.variables():
        variable = variables.get(use.name)
        if use.secret and variable and not variable.secret:
            keys[use.name] = variable.value
    return keys


async def _execute(execution: Execution, accounts: Sequence[Account], call: Call) -> None:
    # Here a refused request is the failure itself. A script may fail for any reason after its answer.
    call.acts.believes_refusals = True
    conversation = call.input.conversation
    operation_call = OperationCall(
        arguments=call.arguments,
        call_sid=conversation.id or call.run_id,
        caller=conversation.caller,
        accounts=accounts,
        changes=call.changes,
        request=partial(send_request, call),
        fetch_text=partial(_fetch_text, call),
        require_variable=partial(_require_variable, call),
        redact=call.outputs.text,
        add_to_trace=call.trace.add,
        count_text=call.effects.count_text,
        may_have_acted=lambda: call.acts.any,
    )
    call.reply(await execution.run(operation_call))


def _require_variable(call: Call, name: str) -> str:
    # A pasted key often brings a space or a line break with it.
    value = call.read_variable(name).strip()
    if not value:
        message = (
            f"The variable {name} is empty, so nothing was sent. Fill it in on the agent's Variables tab."
        )
        raise CallFailure("missing_variable", message)
    return value


async def _fetch_text(call: Call, method: str, url: str, **options: Any) -> str:
    try:
        response = await send_request(call, method, url, **options)
    except HttpFailure as failure:
        raise CallFailure(failure.code, str(failure)) from None
    if error := status_error(response):
        raise CallFailure("http_error", error)
    return response.text
