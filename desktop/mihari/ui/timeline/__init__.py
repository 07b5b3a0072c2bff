"""A session's rows, from its first prompt to its latest ending."""
