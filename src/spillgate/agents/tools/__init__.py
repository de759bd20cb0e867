"""One module per tool. Each has `destinations(launch)`, and a line in `agents/registry.py`."""
