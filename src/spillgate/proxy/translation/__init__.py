"""The one adapter to llm-rosetta, which converts each API to and from a neutral form of its own.

What is done here besides calling it makes up for something that its version 0.13 loses or gets wrong.
"""
