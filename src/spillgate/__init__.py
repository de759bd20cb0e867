"""Keep coding agents local unless the work was shown to be safe to send out."""
