"""Text that must not leave, recognised inside any payload. It is held in memory only."""
