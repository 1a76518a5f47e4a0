"""Erasing a person, and how long runs are kept."""

from ninja import Router

router = Router(tags=["Privacy"])
