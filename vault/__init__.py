"""Encrypted storage and masking of credentials. Knows no function or agent."""
