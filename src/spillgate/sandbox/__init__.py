"""Confining a command with bubblewrap: which files it sees, and its one way out to a router."""
