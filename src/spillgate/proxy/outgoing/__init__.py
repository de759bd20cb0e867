"""Putting a request into the form that the receiving lane accepts."""
