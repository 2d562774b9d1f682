"""Decisions from agents' transcripts, people's rulings on them, and the rules that result."""
