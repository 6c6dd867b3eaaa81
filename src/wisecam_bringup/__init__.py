"""Starts the graph: its table, the launch files' body, and the command line."""
