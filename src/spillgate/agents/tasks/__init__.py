"""Files with commands that developers run: task runners, git hooks and Dockerfiles."""
