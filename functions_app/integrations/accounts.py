"""Which of an agent's accounts a function uses."""

from collections.abc import Sequence

from functions_app.failures import CallFailure
from functions_app.integrations.provider import Account, Context
from functions_app.integrations.registry import ACTIONS, PROVIDERS

_WHERE = "on the agent's Integrations tab"


def choose_account(accounts: Sequence[Account], action_id: str, binding_id: str | None) -> Account:
    """Picks the account that `binding_id` names, or else the provider's only one. Raises CallFailure."""
    provider = ACTIONS[action_id].provider
    if binding_id is None:
        return _only_account([account for account in accounts if account.provider == provider], provider)
    return _bound_account(accounts, binding_id, provider)


def sms_sender(accounts: Sequence[Account]) -> Account | None:
    """Finds the connected account that can send text messages."""
    for account in accounts:
        if account.connected and _sends_sms(account):
            return account
    return None


async def send_sms(context: Context, to: str, message: str) -> str | None:
    """Hands a text to the account's provider, and gives the id that it has there, if any."""
    send = PROVIDERS[context.account.provider].send_sms
    assert send is not None, "The account must come from sms_sender."
    return await send(context, to, message)


def _sends_sms(account: Account) -> bool:
    return PROVIDERS[account.provider].send_sms is not None


def _only_account(accounts: Sequence[Account], provider: str) -> Account:
    label = PROVIDERS[provider].label
    connected = [account for account in accounts if account.connected]
    if not accounts:
        raise _refused(f"This agent has no {label} connection. Connect {label} {_WHERE} first.")
    if not connected:
        raise _refused(f"This agent's {label} account is disconnected. Reconnect it {_WHERE}.")
    if len(connected) > 1:
        ids = ", ".join(account.id for account in connected)
        raise _refused(
            f"This agent has more than one {label} connection, so the choice is ambiguous. "
            f"Add a bindingId to say which: {ids}."
        )
    return connected[0]


def _bound_account(accounts: Sequence[Account], binding_id: str, provider: str) -> Account:
    named = f"bindingId {binding_id[:64]}"
    account = next((account for account in accounts if account.id == binding_id), None)
    if account is None:
        raise _refused(f"The {named} is not a connection of this agent. Copy the right one {_WHERE}.")
    if account.provider != provider:
        raise _refused(
            f"The {named} is a {PROVIDERS[account.provider].label} connection, "
            f"but this action needs one to {PROVIDERS[provider].label}."
        )
    if not account.connected:
        raise _refused(f"The connection with {named} is disconnected. Reconnect it {_WHERE}.")
    return account


def _refused(message: str) -> CallFailure:
    return CallFailure("refused", message)
