"""Editing rules, and confirming those that someone else wrote."""
