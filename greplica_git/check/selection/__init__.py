"""The sources of hints that a test covers a change, and the ranking that combines them."""
