"""Answers every request with a text as large as a function may fetch. Run with a port."""

import sys

from aiohttp import web

LINE = '{"id": 1234, "name": "Zoë Example", "note": "Nothing to report today."},\n'.encode()
BODY = LINE * (5_000_000 // len(LINE))


async def answer(request: web.Request) -> web.Response:
    return web.Response(body=BODY, content_type="text/plain", charset="utf-8")


application = web.Application()
application.router.add_get("/{anything:.*}", answer)
web.run_app(application, host="127.0.0.1", port=int(sys.argv[1]), print=None)
