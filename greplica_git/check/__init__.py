"""Judging a change: the fixes that it undoes, the tests to run, and its risk."""
