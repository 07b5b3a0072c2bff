"""The page of rules, the sheet of tools, and the look at rules that came in a file."""
