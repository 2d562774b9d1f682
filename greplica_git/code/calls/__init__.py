"""The code graph: which files import which, and which symbols call which."""
