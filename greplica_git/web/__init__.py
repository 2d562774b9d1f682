"""The HTML pages and the workbench's server."""
