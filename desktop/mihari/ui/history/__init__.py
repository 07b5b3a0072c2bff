"""Searching, renaming, branching, exporting and deleting stored sessions."""
