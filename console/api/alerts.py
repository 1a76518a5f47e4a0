"""Who is told of trouble."""

from ninja import Router

router = Router(tags=["Alerts"])
