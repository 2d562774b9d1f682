"""The HTML pages, and the server of the review workbench."""
