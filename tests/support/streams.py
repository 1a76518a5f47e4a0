"""Reading a page's answer, also if it is streamed."""

import json

from asgiref.sync import async_to_sync


def body_of(response):
    if not response.streaming:
        return response.content

    async def read():
        return b"".join([chunk async for chunk in response.streaming_content])

    return async_to_sync(read)()


def json_lines(response):
    return [json.loads(line) for line in body_of(response).splitlines()]
