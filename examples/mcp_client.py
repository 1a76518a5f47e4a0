"""List an agent's tools over MCP, or call one.

pip install mcp
export AIRSCRIPT_URL=http://127.0.0.1:8000 AIRSCRIPT_API_KEY=...
python mcp_client.py AGENT [FUNCTION ['{"order_id": "A-17"}']] [--conversation ID] [--caller +12025550123]

Each run is a new conversation. To go through an agent's steps, give several runs the same --conversation.
"""

import argparse
import asyncio
import json
import os
import sys
import uuid
from typing import Any

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def show_message(progress: float, total: float | None, message: str | None) -> None:
    print(message, flush=True)


async def main(
    agent: str, function: str | None, arguments: dict[str, Any], conversation: str, caller: str
) -> int:
    url = f"{os.environ['AIRSCRIPT_URL'].rstrip('/')}/mcp/{agent}?steps=all"
    headers = {
        "Authorization": f"Bearer {os.environ['AIRSCRIPT_API_KEY']}",
        "X-Conversation-Id": conversation,
        "X-Caller": caller,
    }
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        if function is None:
            for tool in (await client.list_tools()).tools:
                print(f"{tool.name}: {tool.description}")
            return 0
        result = await client.call_tool(function, arguments, progress_callback=show_message)
        print(result.structured_content["reply"])
        return 1 if result.is_error else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="List an agent's tools over MCP, or call one.")
    parser.add_argument("agent")
    parser.add_argument("function", nargs="?")
    parser.add_argument("arguments", nargs="?", type=json.loads, default={})
    parser.add_argument("--conversation", default=str(uuid.uuid4()), help="a new one, unless you give one")
    parser.add_argument("--caller", default="+12025550123", help="made up, unless you give one")
    sys.exit(asyncio.run(main(**vars(parser.parse_args()))))
