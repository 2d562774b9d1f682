"""The command line. It parses and prints; `Memory` does the work."""
