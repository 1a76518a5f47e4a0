"""The built-in operations of functions.yaml. Each gives its reply."""

from collections.abc import Awaitable, Callable, Sequence

from functions_app.failures import CallFailure
from functions_app.formats.functions_yaml.function import Builtin
from functions_app.integrations import (
    ACTIONS,
    Account,
    Context,
    choose_account,
    same_number,
    send_sms,
    sms_sender,
)
from functions_app.runtime.call import Call

MOST_TEXTS = 3
LONGEST_TEXT = 1000

Accounts = Sequence[Account]


def is_available(execution: object, accounts: Accounts, *, transfer_open: bool) -> bool:
    match execution:
        case Builtin("human_transfer"):
            return transfer_open
        case Builtin("send_sms"):
            return sms_sender(accounts) is not None
    return True


def allowance(execution: Builtin, accounts: Accounts) -> str:
    """What an integration's connection allows, for the model to read."""
    if execution.action_id is None:
        return ""
    try:
        return ACTIONS[execution.action_id].describe(
            choose_account(accounts, execution.action_id, execution.binding_id)
        )
    except CallFailure:
        return "It is not connected at the moment, so a call will fail."


async def _save_variable(call: Call, execution: Builtin, accounts: Accounts) -> str:
    call.changes.save(call.arguments)
    return f"Saved {', '.join(call.arguments)}."


async def _proceed(call: Call, execution: Builtin, accounts: Accounts) -> str:
    step = call.changes.proceed(execution.step)
    call.changes.save(call.arguments)
    return f"Moved on to the step {step}."


async def _end_call(call: Call, execution: Builtin, accounts: Accounts) -> str:
    call.changes.end()
    return "The conversation has ended."


async def _human_transfer(call: Call, execution: Builtin, accounts: Accounts) -> str:
    if not call.changes.transfer():
        raise CallFailure("not_available", "Nobody can take a transfer now.")
    return "The caller is being transferred to a person."


async def _send_sms(call: Call, execution: Builtin, accounts: Accounts) -> str:
    sender, message = sms_sender(accounts), call.arguments["message"]
    if sender is None:
        raise CallFailure("not_available", "This agent has no SMS sender.")
    to = _checked_recipient(call)
    if not message.strip() or len(message) > LONGEST_TEXT:
        raise CallFailure("invalid_arguments", f"`message` needs 1 to {LONGEST_TEXT:,} characters.")
    if call.effects.count_text is None:
        call.trace.add("sms", to=to, text=message)
    else:
        await _send_counted(call.effects.count_text, _context(call, sender), to, call.outputs.text(message))
    return "The text message was sent."


def _checked_recipient(call: Call) -> str:
    call.changes.require_conversation("Sending a text message")
    caller = call.input.conversation.caller
    if caller is None:
        raise CallFailure("refused", "A text can go only to the caller, whose number is not known.")
    if not same_number(call.arguments["to"], caller):
        raise CallFailure("refused", f"A text can go only to the caller's own number, {caller}.")
    return caller


async def _send_counted(
    count: Callable[[int], Awaitable[bool]], context: Context, to: str, text: str
) -> None:
    # Counted before it goes, so that calls which overlap cannot all take the last one.
    if not await count(+1):
        raise CallFailure("refused", f"This conversation has had its {MOST_TEXTS} text messages.")
    try:
        await send_sms(context, to, text)
    except CallFailure as failure:
        # After a timeout the text may have gone all the same.
        if failure.error.code != "timeout":
            await count(-1)
        raise


async def _integration(call: Call, execution: Builtin, accounts: Accounts) -> str:
    assert execution.action_id is not None
    context = _context(call, choose_account(accounts, execution.action_id, execution.binding_id))
    return await ACTIONS[execution.action_id].run(context, call.arguments)


def _context(call: Call, account: Account) -> Context:
    return Context(account, call.input.conversation.caller, call.request)


OPERATIONS: dict[str, Callable[[Call, Builtin, Accounts], Awaitable[str]]] = {
    "save_variable": _save_variable,
    "proceed": _proceed,
    "end_call": _end_call,
    "human_transfer": _human_transfer,
    "send_sms": _send_sms,
    "integration": _integration,
}
