"""The checks that a proposal must pass."""
