"""The decision table, the signals that feed it, and the Gate that joins them."""
