"""Runs inside the agent's own interpreter, on the standard library and the framework alone."""
