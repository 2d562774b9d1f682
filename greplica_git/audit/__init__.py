"""Checks of whether claims and documents still match the code that they describe."""
