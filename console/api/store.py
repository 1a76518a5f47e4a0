"""What functions keep with `air.store`."""

from ninja import Router

router = Router(tags=["Store"])
