"""Names and paths that documents still use after the code has lost them."""
