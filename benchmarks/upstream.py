"""Another company's API, as quick as can be: it answers every request with a small order."""

import sys

from aiohttp import web


async def answer(request: web.Request) -> web.Response:
    return web.json_response({"order": "A-17", "status": "Hello you"})


app = web.Application()
app.router.add_route("*", "/{path:.*}", answer)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None, print=None)
