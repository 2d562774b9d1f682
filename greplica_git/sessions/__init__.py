"""Agent transcripts, mined into decisions."""
