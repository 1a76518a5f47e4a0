"""Prompts."""

from ninja import Router

router = Router(tags=["Prompts"])
