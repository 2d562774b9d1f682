"""Resolving imports and calls across files, with a resolver for each language family."""
