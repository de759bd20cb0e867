"""Rules: a repository in, findings out."""
