"""How a question is shown, the same in a dialog and in a terminal."""
