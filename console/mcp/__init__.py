"""Each agent as an MCP server, at /mcp/{agent}."""

from console.mcp.endpoint import application

__all__ = ["application"]
