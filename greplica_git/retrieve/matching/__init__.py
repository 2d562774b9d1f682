"""Matching a task's text against claims, history and code, and ranking what is found."""
