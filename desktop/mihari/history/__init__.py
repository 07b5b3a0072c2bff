"""What is done with stored sessions: search, branch, export, delete. See docs/history.md."""
