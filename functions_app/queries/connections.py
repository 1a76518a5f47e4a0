"""Reading an agent's connections."""

import json

from functions_app.integrations import PROVIDERS, Account
from functions_app.models import Agent, Connection
from vault.store import VaultError, reveal


def accounts_of(agent: Agent) -> list[Account]:
    """Disconnected ones too, but not those of a provider whose module is gone."""
    rows = agent.connections.filter(provider__in=PROVIDERS).select_related("secret")
    return [_account(row) for row in rows]


def connected_providers(agent: Agent) -> list[str]:
    """Names the providers that it has credentials for."""
    labels = (PROVIDERS[account.provider].label for account in accounts_of(agent) if account.connected)
    return list(dict.fromkeys(labels))


def _account(row: Connection) -> Account:
    return Account(str(row.pk), row.provider, row.settings, _credentials(row), row.secret is not None)


def _credentials(row: Connection) -> dict[str, str] | None:
    try:
        return json.loads(reveal(row.vault_owner, row.secret)) if row.secret else None
    except VaultError:
        return None
