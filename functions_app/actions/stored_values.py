"""Deleting stored values: by an admin, or once they have expired."""


def expire_values() -> bool:
    return False
