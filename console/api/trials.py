"""Trials."""

from ninja import Router

router = Router(tags=["Trials"])
