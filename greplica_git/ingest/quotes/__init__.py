"""Mining of claims from the comments and documents at HEAD."""
