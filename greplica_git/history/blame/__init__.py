"""Blame: the commit that gave each line its present meaning."""
