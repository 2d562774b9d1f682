"""Storage: the ledger, the mined layer, the index derived from them, and all other SQL."""
