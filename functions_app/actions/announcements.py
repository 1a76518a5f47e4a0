"""Telling people and webhooks what has happened. Each function works inside its caller's transaction."""

from functions_app.models import Approval, Run


def approval_waits(approval: Approval) -> None:
    """Announces a new approval."""


def approval_ended(approval: Approval) -> None:
    """Sends the webhooks an approval's real outcome, or that it was declined or has expired."""


def background_ended(run: Run, outcome: str) -> None:
    """Sends the webhooks the outcome of a call that went on in the background: an `Approval.Outcome`."""
