"""Which commit gave each line its meaning, and which commits were fixes."""
