"""Blame for working files, and detection of undone fixes. Hooks load this on every edit."""
