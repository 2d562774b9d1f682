"""The ways in: the command line, agents' hooks, the MCP server, the watcher and the pages."""
