"""A service's Settings pages."""
