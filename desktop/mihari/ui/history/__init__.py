"""The window's side of `mihari.history`."""
