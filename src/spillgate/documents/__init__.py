"""Config files as trees of values that remember where they stand."""
