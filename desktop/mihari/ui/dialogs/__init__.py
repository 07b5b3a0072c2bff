"""What the dialogs are built from: forms, the framed dialog, and cards for an agent's text."""
