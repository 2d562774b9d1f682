"""Finding the test cases in a file, and telling which of them a change weakened."""
