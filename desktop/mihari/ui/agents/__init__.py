"""Choosing an agent to run, and defining a new one."""
