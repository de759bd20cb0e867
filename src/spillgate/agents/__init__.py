"""Where each coding agent sends prompts."""
