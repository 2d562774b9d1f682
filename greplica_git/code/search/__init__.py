"""The full-text index of the code's own words."""
