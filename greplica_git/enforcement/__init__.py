"""The checks that enforce rules: what one may say, and what breaks it."""
