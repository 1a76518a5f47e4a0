"""A function from a functions.yaml as a Tool."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from functions_app.failures import CallFailure
from functions_app.formats.functions_yaml.custom import is_credential_header
from functions_app.formats.functions_yaml.function import Builtin, Custom, YamlFunction
from functions_app.integrations import Account
from functions_app.outbound.http import HttpFailure
from functions_app.runtime.call import Call, status_error
from functions_app.runtime.operations import OPERATIONS, allowance
from functions_app.runtime.tool import Tool

QUERY_METHODS = ("GET", "DELETE")


def yaml_tool(declared: YamlFunction, accounts: Sequence[Account]) -> Tool:
    definition, execution = declared.definition, declared.execution
    if isinstance(execution, Custom):
        return Tool(definition, (), partial(_request, execution), _header_credentials(execution.headers))
    if allowed := allowance(execution, accounts):
        definition = replace(definition, description=f"{definition.description.rstrip()}\n\n{allowed}")
    return Tool(definition, (), partial(_operate, execution, accounts), _account_credentials(accounts))


async def _operate(execution: Builtin, accounts: Sequence[Account], call: Call) -> None:
    call.reply(await OPERATIONS[execution.operation](call, execution, accounts))


async def _request(custom: Custom, call: Call) -> None:
    # A call that names no conversation is a conversation of its own.
    fields = {**call.arguments, "call_sid": call.input.conversation.id or call.run_id}
    payload = {"params": _query(fields)} if custom.method in QUERY_METHODS else {"json": fields}
    try:
        response = await call.request(
            custom.method,
            custom.url,
            headers=custom.headers,
            timeout=custom.timeout_ms / 1000,
            follow_redirects=False,
            https_only=True,
            **payload,
        )
    except HttpFailure as failure:
        raise CallFailure(failure.code, str(failure)) from None
    if error := status_error(response):
        raise CallFailure("http_error", error)
    call.reply(response.text)


def _query(fields: Mapping[str, Any]) -> dict[str, str]:
    as_json = partial(json.dumps, ensure_ascii=False, separators=(",", ":"))
    return {name: value if isinstance(value, str) else as_json(value) for name, value in fields.items()}


def _header_credentials(headers: Mapping[str, str]) -> dict[str, str]:
    # Of `Bearer abc`, the part that a server might echo on its own.
    return {
        name: value.split(maxsplit=1)[-1]
        for name, value in headers.items()
        if value.strip() and is_credential_header(name, value)
    }


def _account_credentials(accounts: Sequence[Account]) -> dict[str, str]:
    return {
        f"{account.provider} {account.id} {name}": value
        for account in accounts
        for name, value in (account.credentials or {}).items()
    }
