"""Stopping a request's work when its client goes away."""

import asyncio
from collections.abc import Awaitable

from console.body_limit import Receive


async def until_client_leaves(work: Awaitable[None], receive: Receive) -> None:
    """Awaits the work, and cancels it if the client leaves first.

    Call it once the body has been read: the only event after that is the client's leaving.
    """
    serving = asyncio.ensure_future(work)
    leaving = asyncio.ensure_future(receive())
    leaving.add_done_callback(lambda _: serving.cancel())
    try:
        await serving
    except asyncio.CancelledError:
        if not leaving.done():
            raise
    finally:
        leaving.cancel()
