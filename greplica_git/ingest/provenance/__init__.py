"""Blame that sees through moves and reformatting, and the recognition of fix commits."""
