"""What git's history says: commit messages, fixes, blame, co-change and change sets."""
