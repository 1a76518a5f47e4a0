"""What functions have asked of a person, and deciding on it."""

from ninja import Router

router = Router(tags=["Approvals"])
