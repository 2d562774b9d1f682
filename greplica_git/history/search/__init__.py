"""The index that `git search` reads: the terms of each commit, and which commits were reverted."""
