"""Probes and readings of the local runtime and the remote."""
