"""Each agent as an MCP server, at /mcp/{agent}."""

from console.mcp.door import application

__all__ = ["application"]
