"""Text of secret files and values of secret variables, recognised inside any payload. In memory only."""
