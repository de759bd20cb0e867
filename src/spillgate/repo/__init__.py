"""git, its trees, and the inventory of a repository's files."""
