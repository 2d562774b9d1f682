"""Merged pull requests from GitHub's REST API, matched to the commits that they brought in."""

from greplica_git.ingest.pulls.reader import Fetched, Pull, fetch

__all__ = ["Fetched", "Pull", "fetch"]
