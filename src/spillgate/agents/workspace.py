"""The old name of `Configs`."""

from spillgate.agents.configs import HOME, Configs

Workspace = Configs
__all__ = ["HOME", "Workspace"]
