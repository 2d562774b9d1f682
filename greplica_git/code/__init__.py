"""The code that claims are about: its files, their symbols and their fingerprints."""
