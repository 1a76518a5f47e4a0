"""Another company's API, as quick as can be. It answers with a small order, after any `?wait=SECONDS`."""

import asyncio
import sys

from aiohttp import web


async def answer(request: web.Request) -> web.Response:
    if "wait" in request.query:
        await asyncio.sleep(float(request.query["wait"]))
    return web.json_response({"order": "A-17", "status": "Hello you"})


app = web.Application()
app.router.add_route("*", "/{path:.*}", answer)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None, print=None)
