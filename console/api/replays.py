"""Replay."""

from ninja import Router

router = Router(tags=["Replay"])
