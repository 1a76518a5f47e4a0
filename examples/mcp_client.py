"""List an agent's tools over MCP, or call one.

pip install mcp
export AIRSCRIPT_URL=http://127.0.0.1:8000 AIRSCRIPT_API_KEY=...
python mcp_client.py AGENT [FUNCTION ['{"order_id": "A-17"}']]
"""

import argparse
import asyncio
import json
import os
import sys
from typing import Any

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def show_message(progress: float, total: float | None, message: str | None) -> None:
    print(message, flush=True)


async def main(agent: str, function: str | None, arguments: dict[str, Any]) -> int:
    url = f"{os.environ['AIRSCRIPT_URL'].rstrip('/')}/mcp/{agent}"
    headers = {"Authorization": f"Bearer {os.environ['AIRSCRIPT_API_KEY']}"}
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
    sys.exit(asyncio.run(main(**vars(parser.parse_args()))))
