"""Settles what an export writes and how, and builds its models in memory. Nothing here writes a file."""
