"""The policy: its model, loading, globs, what counts as local, and comparing two policies."""
