"""What can be run, and how to launch it."""
