"""Proof by running tests in a scratch copy: what a change breaks, and which fixes are guarded."""
