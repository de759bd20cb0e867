"""The GitHub Action: its inputs, and one module per command."""
