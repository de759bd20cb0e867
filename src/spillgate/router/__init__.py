"""The HTTP front. It gathers signals and carries bytes; the Gate decides."""
