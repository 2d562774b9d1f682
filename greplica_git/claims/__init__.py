"""Writing to the ledger: proposals, repairs and rulings, and sharing them with a team."""
