"""Which objects an export takes, and into which files."""
