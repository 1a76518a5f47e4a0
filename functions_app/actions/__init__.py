"""Every write. An action checks permission, writes and audits in one transaction."""
