"""`send_sms`: texts the caller, and nobody else, through the agent's SMS sender."""

from collections.abc import Awaitable, Callable

from functions_app.failures import CallFailure
from functions_app.integrations import PROVIDERS, Account, send_sms, sms_sender
from functions_app.integrations.phones import is_known_number, same_number
from functions_app.operations.execution import OperationCall, Setup
from functions_app.operations.operation import Argument, Operation, Template

MOST_TEXTS = 3
LONGEST_TEXT = 1000


class SendSms(Operation):
    name = "send_sms"
    position = 50
    template = Template(
        "Text the caller",
        "text_caller",
        "Send the caller a text.",
        arguments=(
            Argument("to", "The caller's own number."),
            Argument("message", f"At most {LONGEST_TEXT:,} characters."),
        ),
    )

    async def run(self, call: OperationCall) -> str:
        sender = sms_sender(call.accounts)
        if sender is None:
            raise CallFailure("not_available", "This agent has no SMS sender.")
        to = _checked_recipient(call)
        message = call.arguments["message"]
        if not message.strip() or len(message) > LONGEST_TEXT:
            raise CallFailure("invalid_arguments", f"`message` needs 1 to {LONGEST_TEXT:,} characters.")
        if call.count_text is None:
            call.add_to_trace("sms", to=to, text=message)
            return "The text message was only shown in the timeline. Nothing went to the caller."
        message_id = await _send_counted(call, call.count_text, sender, to)
        if message_id:
            label = PROVIDERS[sender.provider].label
            call.add_to_trace("note", text=f"{label} queued the text. Its id there is {message_id}.")
        return "The text message is queued for delivery. Whether it arrives is not known yet."

    def withheld_until(self, setup: Setup) -> str | None:
        if sms_sender(setup.accounts) is None:
            return "connect an SMS sender on the Integrations tab"
        return None


def _checked_recipient(call: OperationCall) -> str:
    call.changes.require_conversation("Sending a text message")
    if call.caller is None or not is_known_number(call.caller):
        raise CallFailure("refused", "A text can go only to the caller, whose number is not known.")
    if not same_number(call.arguments["to"], call.caller):
        raise CallFailure("refused", f"A text can go only to the caller's own number, {call.caller}.")
    return call.caller


async def _send_counted(
    call: OperationCall, count: Callable[[int], Awaitable[bool]], sender: Account, to: str
) -> str | None:
    # Counted before it goes, so that calls which overlap cannot all take the last one.
    if not await count(+1):
        raise CallFailure("refused", f"This conversation has had its {MOST_TEXTS} text messages.")
    try:
        return await send_sms(call.provider_context(sender), to, call.redact(call.arguments["message"]))
    except CallFailure:
        if not call.may_have_acted():
            await count(-1)
        raise


OPERATION = SendSms
