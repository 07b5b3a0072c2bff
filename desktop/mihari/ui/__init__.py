"""The window. It follows journals and sends commands."""
