"""The dialogs for a new session, its limits and the settings."""
