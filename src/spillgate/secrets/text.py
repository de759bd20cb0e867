"""Small tools for searching bytes."""

from spillgate.secrets.detectors.base import Span, compiled, end_of_line

__all__ = ["Span", "compiled", "end_of_line"]
