"""Whether a value is a credential."""

from spillgate.secrets.detectors.values import is_credential, is_placeholder, is_reference

__all__ = ["is_credential", "is_stand_in"]


def is_stand_in(value: str) -> bool:
    """Whether it only stands where a credential would: a placeholder, a variable, a path."""
    return is_placeholder(value) or is_reference(value)
