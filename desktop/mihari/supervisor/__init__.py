"""One run of a session: decisions applied, and commands taken."""
