"""Payload in, secret class out."""
