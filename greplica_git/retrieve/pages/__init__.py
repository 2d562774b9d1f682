"""The data behind the HTML pages: the graph view, the workbench and the board."""
