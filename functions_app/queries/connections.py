"""Reading an agent's connections."""

import json

from functions_app.integrations import PROVIDERS, Account
from functions_app.models import Agent, Connection
from vault.store import VaultError, reveal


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
