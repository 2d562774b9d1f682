"""Following the lines of commits, and of the claims made from them, to HEAD."""
