"""Changes keys, rotation modes and transforms."""
