"""Rulings on decisions, the rules they become, and change risk."""
