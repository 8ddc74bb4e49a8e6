"""The `cutline` command: arguments, progress and printing."""
