"""Getting the attention of a person who is looking elsewhere."""
