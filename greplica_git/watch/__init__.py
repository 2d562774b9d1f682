"""Keeping a worktree's findings up to date as its HEAD moves."""
