"""Text for people, shared by the window, the terminal and reports."""
