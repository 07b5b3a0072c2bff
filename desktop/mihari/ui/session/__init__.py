"""Starting and steering a session, and the page that shows one."""
