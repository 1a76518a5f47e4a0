"""Outside providers. Each is a module here with a `PROVIDER`, which is all that pages and API know of it."""

from functions_app.integrations.accounts import choose_account, send_sms, sms_sender
from functions_app.integrations.phones import same_number
from functions_app.integrations.provider import Account, Action, Choice, Context, Field, Provider
from functions_app.integrations.registry import ACTIONS, PROVIDERS, discover

__all__ = [
    "ACTIONS",
    "PROVIDERS",
    "Account",
    "Action",
    "Choice",
    "Context",
    "Field",
    "Provider",
    "choose_account",
    "same_number",
    "send_sms",
    "sms_sender",
]

discover(__path__)
