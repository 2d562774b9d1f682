"""Symbols, fingerprints and verdicts: how a claim is tied to code."""
