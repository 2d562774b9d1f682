"""The ledger, the mined layer, and the graph and index derived from them."""
