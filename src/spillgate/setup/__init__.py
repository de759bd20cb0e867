"""Setting a repository and a machine up: `init`, `doctor` and `review`."""
