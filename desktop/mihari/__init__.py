"""Mihari: a desktop supervisor for AI agents."""
