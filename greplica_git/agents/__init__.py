"""What coding agents talk to: the MCP server and hooks."""
