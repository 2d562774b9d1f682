"""Proposal checks, the anchor audit, and the one way into the ledger."""
