"""Results as Markdown or terminal text. Nothing here reads the repository or the store."""
