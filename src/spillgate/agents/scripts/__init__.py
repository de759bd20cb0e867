"""Following shell scripts on paper to the agents that they start, in CI and in a developer's tasks."""
