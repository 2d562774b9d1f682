"""Plain-text helpers that know nothing of the graph."""
