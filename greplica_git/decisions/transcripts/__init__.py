"""The mining of decisions from agents' transcripts."""
