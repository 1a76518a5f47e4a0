"""Deciding on approvals, and letting them expire."""


def expire_approvals() -> bool:
    return False
