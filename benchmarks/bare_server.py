"""The yardstick: the official MCP SDK serving one function, with no key, sandbox or log."""

import sys

import uvicorn
from mcp.server.mcpserver import MCPServer

server = MCPServer("bare", log_level="WARNING")


@server.tool()
async def greet(who: str) -> str:
    return "Hello " + who


app = server.streamable_http_app(stateless_http=True, json_response=True)
uvicorn.run(app, port=int(sys.argv[1]), log_level="warning")
