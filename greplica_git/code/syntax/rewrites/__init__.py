"""Undoing what formatters do. Each table maps a grammar's node types to rewrites."""
