"""Pure decisions: rules, loops and budgets. No I/O, and no clock of its own."""
