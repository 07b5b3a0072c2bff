"""The part of Mihari inside the agent's process. It needs only the standard library."""
