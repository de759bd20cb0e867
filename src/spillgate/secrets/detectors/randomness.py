from spillgate.secrets.randomness import is_jumble

__all__ = ["is_jumble"]
