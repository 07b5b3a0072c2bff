"""Starting a batch, and the page that follows one."""
