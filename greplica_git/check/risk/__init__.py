"""The risk report: what to look at before a change merges."""
