"""The operating system: safe file writes, finding programs, and starting processes."""
