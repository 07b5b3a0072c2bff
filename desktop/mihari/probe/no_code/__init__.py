"""Building a Strands agent from a definition that has no code."""
