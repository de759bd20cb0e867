"""Finding candidates. Nothing here decides whether one is a secret."""
