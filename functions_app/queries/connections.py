"""Reading an agent's connections."""

import json
from dataclasses import replace
from datetime import datetime

from functions_app.integrations import PROVIDERS, Account
from functions_app.models import Agent, Connection
from functions_app.operations import Execution, Setup
from vault.store import VaultError, reveal

REJECTED = (
    "The connection's credentials were rejected when it was last verified. "
    "An admin must enter valid ones on the agent's Integrations tab."
)


def accounts_of(agent: Agent) -> list[Account]:
    """Gives the agent's connections with their credentials, and the disconnected ones too.

    Those of a provider whose module is gone are left out.
    """
    rows = agent.connections.filter(provider__in=PROVIDERS).select_related("secret")
    return [_account(row) for row in rows]


def connected_providers(agent: Agent) -> list[str]:
    """Names the providers that it has credentials for."""
    labels = (PROVIDERS[account.provider].label for account in accounts_of(agent) if account.connected)
    return list(dict.fromkeys(labels))


def rejections(agent: Agent) -> dict[str, datetime]:
    """Gives, by connection, when its provider last refused credentials that it has not accepted since."""
    rows = agent.connections.values_list("pk", "rejected_at")
    return {str(id): rejected_at for id, rejected_at in rows if rejected_at}


def serves(account: Account, execution: Execution) -> bool:
    """Says whether a function needs an account, and would work if the agent had only this one, connected."""
    alone = [replace(account, connected=True)]
    return works_with(alone, execution) and not works_with([], execution)


def works_with(accounts: list[Account], execution: Execution) -> bool:
    is_withheld = execution.withheld_until(Setup(accounts, can_transfer=True))
    return not is_withheld and not execution.connection_problem(accounts)


def _account(row: Connection) -> Account:
    return Account(
        id=str(row.pk),
        provider=row.provider,
        settings=row.settings,
        credentials=_credentials(row),
        connected=row.secret is not None,
        agent_zone=row.agent.time_zone,
    )


def _credentials(row: Connection) -> dict[str, str] | None:
    if row.secret is None:
        return None
    try:
        credentials: dict[str, str] = json.loads(reveal(row.vault_owner, row.secret))
    except VaultError:
        return None
    return credentials
