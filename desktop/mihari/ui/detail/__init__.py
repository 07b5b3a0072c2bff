"""The pane that shows the whole of one row."""
