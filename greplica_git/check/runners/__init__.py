"""Test runners: the command line of each, and the reading of its report."""
