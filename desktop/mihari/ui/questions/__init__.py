"""Asking a person the sessions' questions, one dialog at a time."""
