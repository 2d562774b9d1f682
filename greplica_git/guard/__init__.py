"""Why each line is there, and whether a change undoes a fix. Hooks load this on every edit."""
