"""Keeps track of whether a call may have changed the world, so that its failure does not deny that."""

from dataclasses import replace

from functions_app.outbound.http import HttpRequest, HttpResponse
from functions_app.runtime.effects import Effects

READING_METHODS = ("GET", "HEAD")


class Acts:
    """Watches what leaves through one call's effects."""

    def __init__(self, effects: Effects) -> None:
        self._effects = effects
        self._count = 0
        # The call must act through these.
        self.watched = replace(effects, request=self._request)

    @property
    def any(self) -> bool:
        return self._count > 0

    async def _request(self, request: HttpRequest) -> HttpResponse:
        if request.method not in READING_METHODS:
            self._count += 1
        return await self._effects.request(request)
