"""History and pull requests, mined into a proposal."""
