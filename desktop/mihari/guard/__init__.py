"""Decisions: rules, loops and budgets. It has no clock, and reads the disk only about paths."""
