"""Extracting one file's imports and call sites, with a reader for each language."""
