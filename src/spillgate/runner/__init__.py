"""Starting a command: its workspace, its sandbox, its patch, and pointing it at a router."""
