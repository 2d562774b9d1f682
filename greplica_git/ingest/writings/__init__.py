"""What a repository's comments and documents say at HEAD that its code does not."""
