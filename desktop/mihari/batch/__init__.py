"""Batches: many tasks for one agent, each a session of its own."""
